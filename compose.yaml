# NATS and the five stages, each in its own container. See docs/install.md.
#
#     VIDEOS=~/drives VIDEO=monday.mp4 docker compose up --build

name: roadstream

x-stage: &stage
  image: roadstream:local
  pull_policy: never
  restart: unless-stopped
  depends_on: [nats]
  environment:
    ROADSTREAM_NATS: nats://nats:4222

services:
  # The embedded server has JetStream on and a max_payload of 8 MB, which clips need.
  nats:
    image: roadstream:local
    build: .
    restart: unless-stopped
    command: [broker, --listen, "0.0.0.0:4222", --state, /data/broker]
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["broker:/data"]

  ingest:
    <<: *stage
    restart: on-failure:3 # a file is read once
    command: [ingest, "/videos/${VIDEO:-vtest.avi}"]
    volumes:
      - type: bind
        source: ${VIDEOS:-./out}
        target: /videos
        read_only: true

  detect:
    <<: *stage
    command: [detect]
    volumes: ["models:/data"] # keeps the downloaded detector

  correct:
    <<: *stage
    command: [correct]

  tube:
    <<: *stage
    command: [tube]

  sink:
    <<: *stage
    command: [sink, --out, /data/events.jsonl]
    volumes: ["events:/data"]

volumes:
  broker:
  models:
  events:
