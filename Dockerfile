# Untested: this has not been built or run with a container engine. docs/install.md says how to use it.
FROM eclipse-temurin:17-jdk AS build
COPY . /source
RUN mkdir /opt/sluice && tar -xzf "$(/source/bin/build-archive)" --strip-components=1 -C /opt/sluice

FROM eclipse-temurin:17-jre
COPY --from=build /opt/sluice /opt/sluice
RUN useradd --system --uid 7373 --create-home sluice && install -d -o sluice -m 700 /var/lib/sluice
ENV PATH=/opt/sluice/bin:$PATH
USER sluice
VOLUME /var/lib/sluice
EXPOSE 7373
# The broker refuses this address until it is also given --users or --insecure.
ENTRYPOINT ["sluice", "serve", "--bind", "0.0.0.0", "--data", "/var/lib/sluice"]
