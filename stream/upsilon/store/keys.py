"""The names of our keys. All of a ladder's keys share a hash tag, so one script can change them on a cluster."""

from enum import IntEnum


def strays_name(partition: int) -> str:
    """Starts with a character that no ladder's name may hold."""
    return f"\0{partition}"


def is_strays(name: str) -> bool:
    return name.startswith("\0")


class Key(IntEnum):
    """A ladder's keys, numbered as its scripts see them in KEYS."""

    HEAD = 1  # hash: the commit token, offsets, counters and the packed Head
    PLAYERS = 2  # hash: id to row
    BOARD = 3  # sorted set: id by centred micro-points
    IDS = 4  # hash: match id to receipt
    HOLD = 5  # string: the worker that has asked the others to wait
    NAMES = 6  # hash: number to id
    LEDGER = 7  # stream: entries, under their last positions
    EVEN_CHECKPOINT = 8  # list: a packed Head, then blocks of rows
    ODD_CHECKPOINT = 9
    AMENDMENTS = 10  # hash: position to Amendment
    ACTIONS = 11  # hash: action id to Outcome
    SEASONS = 12  # hash: "season:page" to rows of STANDING
    DEAD_LETTERS = 13  # stream
    SKIPPED = 14  # stream: the offsets of duplicates and refused events, for those who wait
    TURNS = 15  # list: "partition:offset" of the ladder's first event, and of each that followed another partition's
    NEXT_PLAYERS = 16  # a whole-ladder change is written to these two, then renamed
    NEXT_BOARD = 17
    ARREARS = 18  # list: for each of the latest commits, ids (a line each) and then the rows that it did not set

    @classmethod
    def checkpoint(cls, number: int) -> "Key":
        return cls.ODD_CHECKPOINT if number % 2 else cls.EVEN_CHECKPOINT


class Keys:
    def __init__(self, base: str) -> None:
        self.base = base
        self.all = [f"{base}:{key.name.lower()}".encode() for key in Key]

    def __getitem__(self, key: Key) -> bytes:
        return self.all[key - 1]

    def beside(self) -> "Keys":
        """Where a rebuild of this ladder is made."""
        return Keys(f"{self.base}:rebuild")


class Keyspace:
    def __init__(self, prefix: str) -> None:
        self._root = f"{prefix}upsilon"
        self.pattern = f"{self._root}:*"  # of all our keys, for an ACL
        self.ladders = f"{self._root}:registry:{{ladders}}"  # hash: name to the "partition:offset" that created it
        self.deleted = f"{self.ladders}:deleted"  # set: those of them that no longer count
        self.partitions = f"{self._root}:partitions"  # set: those that have a record

    def ladder(self, name: str) -> Keys:
        return Keys(f"{self._root}:{{{name}}}")

    def lane(self, name: str) -> Keys:
        return self.strays(int(name[1:])) if is_strays(name) else self.ladder(name)

    def strays(self, partition: int) -> Keys:
        """A partition's events that belong to no ladder are committed as if they were one."""
        return Keys(f"{self._root}:strays:{{{partition}}}")

    def partition(self, partition: int) -> str:
        return f"{self._root}:partition:{{{partition}}}"
