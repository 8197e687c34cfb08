"""What the routes work with."""

from dataclasses import dataclass, field

from upsilon.pipeline.publisher import Publisher
from upsilon.server.forecasting import Predictor
from upsilon.server.helpers import Helpers
from upsilon.server.monitor import Monitor
from upsilon.settings import Settings
from upsilon.store.connection import Store
from upsilon.store.stored import Stored
from upsilon.store.views import Views, no_ladder


@dataclass
class Services:
    settings: Settings
    helpers: Helpers = field(default_factory=Helpers)

    def __post_init__(self) -> None:
        self.store = Store(self.settings)
        self.views = Views(self.store)
        self.predictor = Predictor(self.views)
        self.publisher = Publisher(self.settings)
        self.monitor = Monitor(self.settings, self.store)

    async def stored(self, ladder: str) -> Stored:
        """The head of a ladder that exists."""
        if not (stored := await self.views.reader(ladder).stored()).head:
            raise no_ladder(ladder)
        return stored

    async def close(self) -> None:
        self.helpers.close()
        await self.publisher.close()
        await self.store.close()
