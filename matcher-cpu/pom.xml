<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.sluice</groupId>
    <artifactId>sluice-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>sluice-matcher-cpu</artifactId>
  <description>The counting and clustering engines, and FilterIndex.</description>

  <properties>
    <test.jvm.flags>--add-modules=jdk.incubator.vector</test.jvm.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.sluice</groupId>
      <artifactId>sluice-core</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <excludes>
                <exclude>**/Vector*.java</exclude>
              </excludes>
            </configuration>
          </execution>
          <!-- Apart, because the incubator module always warns. -->
          <execution>
            <id>vector</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <includes>
                <include>**/Vector*.java</include>
              </includes>
              <failOnWarning>false</failOnWarning>
              <showWarnings>false</showWarnings>
              <compilerArgs combine.children="append">
                <arg>--add-modules=jdk.incubator.vector</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <groups>!vector</groups>
            </configuration>
          </execution>
          <!-- Without the optimizing compiler, the engine would choose its scalar code. -->
          <execution>
            <id>vector</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>vector</groups>
              <argLine>${test.jvm.flags}</argLine>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
