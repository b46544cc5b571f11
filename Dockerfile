# Both stages are the same Debian release, as the program links to its OpenCV.
FROM golang:1.26-bookworm AS build
WORKDIR /src

# cpu or gpu. The gpu runtime also needs CUDA and cuDNN, which this image lacks.
ARG RUNTIME=cpu
COPY Makefile ./
COPY scripts scripts
RUN make setup RUNTIME=$RUNTIME

# gocv takes minutes to compile, so it has a layer of its own.
COPY go.mod go.sum ./
RUN go mod download && go build gocv.io/x/gocv

COPY . .
ARG VERSION=dev
RUN make install RUNTIME=$RUNTIME VERSION=$VERSION PREFIX=/opt/roadstream && scripts/needs >/needs

FROM debian:bookworm-slim
COPY --from=build /needs /tmp/needs
RUN apt-get update \
    && xargs -a /tmp/needs apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* /tmp/needs \
    && useradd --uid 1000 --home-dir /data --create-home roadstream \
    && chmod 755 /data
COPY --from=build /opt/roadstream /usr/local

USER roadstream
WORKDIR /data
ENTRYPOINT ["roadstream"]
CMD ["--help"]
