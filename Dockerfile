# cpu or gpu. The gpu image is for x86_64, and adds CUDA and cuDNN.
ARG RUNTIME=cpu

# Every stage is the same Debian release, as the program links to its OpenCV.
FROM golang:1.26-bookworm AS build
WORKDIR /src

ARG RUNTIME
COPY Makefile ./
COPY scripts scripts
RUN make setup RUNTIME=$RUNTIME

# gocv takes minutes to compile, so it has a layer of its own.
COPY go.mod go.sum ./
RUN go mod download && go build gocv.io/x/gocv

COPY . .
ARG VERSION=dev
RUN make install RUNTIME=$RUNTIME VERSION=$VERSION PREFIX=/opt/roadstream && scripts/needs >/needs

# curl is for the health checks, ffmpeg plays footage for review, and ExifTool reads the GPS inside videos.
# NVIDIA's Vulkan driver needs the last three.
FROM debian:bookworm-slim
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
COPY --from=build /needs /tmp/needs
RUN apt-get update \
    && xargs -a /tmp/needs apt-get install -y --no-install-recommends ca-certificates curl \
        ffmpeg libimage-exiftool-perl libvulkan1 libegl1 libxext6 \
    && rm -rf /var/lib/apt/lists/* /tmp/needs \
    && useradd --uid 1000 --user-group --home-dir /data --create-home roadstream \
    && chmod 755 /data
COPY --from=build /opt/roadstream /usr/local

# By number, so that an orchestrator can tell that it is not root.
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["roadstream"]
CMD ["--help"]
