"""A live feed as JSON Lines."""

import json
import logging
from collections.abc import Iterator
from typing import IO

from softcore.deploy.live import LiveSensor
from softcore.deploy.messages import Message

LONGEST_LINE = 2**22
log = logging.getLogger("softcore.live")


def answer_lines(live: LiveSensor, lines: IO[bytes], out: IO[str], *, ack: bool = False) -> None:
    """Answer each line until `lines` ends. A bad one is logged and skipped."""
    for number, line in enumerate(_bounded(lines), 1):
        if line.isspace():
            continue
        try:
            answer = live.handle(_decoded(line))
        except ValueError as error:
            answer = {"line": number, "error": f"{error!s:.500}"}
        publish(answer, out, ack=ack)


def publish(answer: Message, out: IO[str], *, ack: bool = False) -> None:
    """Write an estimate to `out`. Other answers go there too with `ack`, and else to the log."""
    if ack or "value" in answer:
        out.write(json.dumps(answer) + "\n")
        out.flush()
    elif "error" in answer:
        log.warning("Skipped line %(line)d: %(error)s", answer)
    else:
        log.info("The lab sampled at %(sampled_at)s is %(outcome)s. %(reason)s", answer)


def _bounded(lines: IO[bytes]) -> Iterator[bytes]:
    """Each line; or only its start, if it is too long to hold."""
    while line := lines.readline(LONGEST_LINE):
        rest = line
        while len(rest) == LONGEST_LINE and not rest.endswith(b"\n"):
            rest = lines.readline(LONGEST_LINE)
        yield line


def _decoded(line: bytes) -> Message:
    if len(line) == LONGEST_LINE:
        raise ValueError(f"It is longer than {LONGEST_LINE >> 20} MB.")
    try:
        message: Message = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"It is not JSON ({error}).") from None
    return message
