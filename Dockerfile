# The runtime alone, for amd64 and arm64:
#   docker buildx build --platform linux/amd64,linux/arm64 -t flightwatch .
ARG BASE=docker.io/library/python:3.12-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN python3 -m venv /opt/flightwatch \
    && /opt/flightwatch/bin/pip install --no-cache-dir --only-binary :all: . \
    && /opt/flightwatch/bin/pip uninstall --yes pip

FROM ${BASE}
RUN useradd --uid 10001 --groups dialout --no-create-home --home-dir /var/lib/flightwatch flightwatch \
    && install --directory --owner flightwatch --group flightwatch /var/lib/flightwatch
COPY --from=build /opt/flightwatch /opt/flightwatch
# XDG_STATE_HOME makes /var/lib/flightwatch the default of --state.
ENV PATH=/opt/flightwatch/bin:$PATH XDG_STATE_HOME=/var/lib
USER 10001
VOLUME /var/lib/flightwatch
EXPOSE 8787 14550/udp
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python3", "-I", "-S", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8787); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["flightwatch"]
CMD ["run", "udpin:0.0.0.0:14550", "--listen", "0.0.0.0:8787"]
