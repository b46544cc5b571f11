# roadstream run --config rig.yaml
#
# Any flag of `roadstream run` can be a key. A relative path starts from the working folder, which is
# /var/lib/roadstream under systemd. ${NAME} comes from the environment, and so from /etc/roadstream/secrets.

rig: van7
safety: true
state: state
metrics: :9100
gps: gpsd://127.0.0.1:2947 # or a serial receiver, such as /dev/ttyACM0
clips: clips
clips-keep: 4GB

sources:
  - name: front
    from: rtsp://admin:${CAMERA_PASSWORD}@192.0.2.10/stream1
    fov: 110
  - name: rear
    from: /dev/video0
    kind: other
    fps: 6

out:
  - events.sqlite
  - to: mqtts://van7:${MQTT_PASSWORD}@example.org/fleet/{source}/{type}
    only: incidents
