"""Prints each pedestrian who appears. NATS_URL names the broker."""

import asyncio
import os

import msgpack
import nats


async def main() -> None:
    url = os.environ.get("NATS_URL", "nats://127.0.0.1:4222")
    connection = await nats.connect(url, max_reconnect_attempts=-1)
    events = await connection.jetstream().subscribe(
        "road.events.*.start.Ped", stream="ROAD_EVENTS", ordered_consumer=True
    )
    async for message in events.messages:
        event = msgpack.unpackb(message.data)
        tube, actions = event["object"]["tube"], event["object"]["actions"]
        print(event["source"], event["frame"], tube, actions, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
