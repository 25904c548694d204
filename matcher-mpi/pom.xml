<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.sluice</groupId>
    <artifactId>sluice-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>sluice-matcher-mpi</artifactId>
  <description>Farms on Open MPI ranks, and the engine that divides the filters among them.</description>

  <properties>
    <needs.mpi>**/OpenMpi.java</needs.mpi>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice-matcher-cpu</artifactId>
    </dependency>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice-stream</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <excludes>
            <exclude>${needs.mpi}</exclude>
          </excludes>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- On once bin/setup-mpi has run. -->
    <profile>
      <id>open-mpi</id>
      <activation>
        <file>
          <exists>${basedir}/../.build/mpi/mpi.jar</exists>
        </file>
      </activation>
      <properties>
        <needs.mpi>nothing</needs.mpi>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.open-mpi</groupId>
          <artifactId>mpi</artifactId>
          <version>local</version>
          <scope>system</scope>
          <systemPath>${mpi.jar}</systemPath>
          <optional>true</optional>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
