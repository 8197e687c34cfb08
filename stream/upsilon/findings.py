"""What a check of Kafka or Redis finds. `upsilon doctor` lists them, and a worker will not start on a fault."""

from typing import Literal

import msgspec


class Finding(msgspec.Struct):
    level: Literal["ok", "warning", "fault"]
    subject: str
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}" + (f". {self.remedy}" if self.remedy else "")
