# From the top of the checkout: docker build -f deploy/image/Dockerfile -t coloseek:0.1.0 .
# Any Debian 12 will do as the base; name it by digest to pin the system packages too.
ARG BASE=debian:bookworm-slim
# A pretrained network to build in and allow, such as dinov2-small.
ARG NETWORK=""

FROM ${BASE} AS interpreter
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM interpreter AS dependencies
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ python3-dev python3-venv \
    && python3 -m venv /opt/coloseek/venv
WORKDIR /source
# Otherwise hnswlib is compiled for the builder's processor, and crashes on older ones.
ENV HNSWLIB_NO_NATIVE=1 PATH=/opt/coloseek/venv/bin:$PATH
ARG NETWORK
COPY pyproject.toml constraints.txt ./
RUN --mount=type=cache,id=coloseek-pip,target=/root/.cache/pip \
    python -c "import tomllib; it = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*it['dependencies'], *it['optional-dependencies']['network'] * bool('$NETWORK'), sep='\n')" \
        > requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt

FROM dependencies AS build
ARG NETWORK
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && { [ -z "$NETWORK" ] || HF_HOME=/opt/coloseek/weights \
        python -c "from coloseek_engine.channels.network.weights import pin; pin('$NETWORK')"; } \
    && pip uninstall --yes pip setuptools \
    && sh deploy/image/compile-kernels.sh /opt/coloseek/kernels \
    && cp deploy/image/processors.sh deploy/image/credentials.py deploy/image/ready.py /opt/coloseek/ \
    && install -D deploy/image/coloseek.sh /opt/coloseek/bin/coloseek \
    && chmod -R a+rX /opt/coloseek

FROM interpreter
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home coloseek \
    && install -d -o coloseek -g coloseek -m 700 /data
COPY --from=build /opt/coloseek /opt/coloseek
ARG NETWORK
ENV PATH=/opt/coloseek/bin:/opt/coloseek/venv/bin:/usr/bin:/bin COLOSEEK_DATA=/data
ENV HF_HOME=/opt/coloseek/weights COLOSEEK_NETWORKS=$NETWORK
USER 10001:10001
WORKDIR /data
# gRPC, metrics, and the workbench with the HTTP API
EXPOSE 50051 51051 52051
ENTRYPOINT ["tini", "--", "coloseek"]
# That address needs COLOSEEK_TOKENS_FILE.
CMD ["serve", "--host", "0.0.0.0"]
