"""One search for a server that works, with no sockets or clocks."""

from __future__ import annotations

from dataclasses import dataclass

from ._endpoint import Endpoint, Servers
from ._errors import Code, SluiceError

# An attempt's head start on the next, and the pause before a server is tried again.
STAGGER_SECONDS = 0.25


@dataclass
class _Entrant:
    # None while an attempt is in flight.
    due_at: float | None
    has_relayed: bool = False
    failure: SluiceError | None = None


class Race:
    """Says when to try each server, and when to give up. Attempts overlap, so a silent server delays little."""

    def __init__(self, servers: Servers, now: float) -> None:
        self._entrants = {each: _Entrant(now + at * STAGGER_SECONDS) for at, each in enumerate(servers.endpoints)}

    def take_due(self, now: float) -> list[Endpoint]:
        """The servers to try now. Report each one's outcome, unless it has won."""
        due = [server for server, each in self._entrants.items() if each.due_at is not None and each.due_at <= now]
        for server in due:
            self._entrants[server].due_at = None
        return due

    def seconds_until_due(self, now: float) -> float | None:
        """None while every server is being tried."""
        waits = (max(0, each.due_at - now) for each in self._entrants.values() if each.due_at is not None)
        return min(waits, default=None)

    def settles_for_relay(self, server: Endpoint, now: float) -> bool:
        """Whether to keep a connection that this server has relayed.

        The first is given up, and the others get a head start, since one of them should be the
        leader. If none has won by the time that this server relays again, that will do.
        """
        if self._entrants[server].has_relayed or len(self._entrants) == 1:
            return True
        self._entrants[server] = _Entrant(now + STAGGER_SECONDS, has_relayed=True)
        for other in self._waiting():
            other.due_at = now
        return False

    def on_failure(self, server: Endpoint, cause: SluiceError, now: float) -> SluiceError | None:
        """Returns why the race is lost: every server has failed, or one has refused the login.

        Until then those that have failed are tried again, because one may be elected while a silent one is awaited.
        """
        if cause.code is Code.UNAUTHENTICATED:
            return cause
        self._entrants[server] = _Entrant(now + STAGGER_SECONDS, failure=cause)
        if untried := [each for each in self._waiting() if each.failure is None]:
            untried[0].due_at = now
        return self.causes(cause) if all(each.failure for each in self._entrants.values()) else None

    def causes(self, otherwise: SluiceError) -> SluiceError:
        """One failure that names each server's cause. `otherwise` stands for those that have not failed yet."""
        if len(self._entrants) == 1:
            return otherwise
        causes = {server: each.failure or otherwise for server, each in self._entrants.items()}
        codes = {cause.code for cause in causes.values()}
        return SluiceError(
            ", ".join(f"{server} ({cause})" for server, cause in causes.items()),
            codes.pop() if len(codes) == 1 else Code.DISCONNECTED,
            any(cause.retryable for cause in causes.values()),
        )

    def _waiting(self) -> list[_Entrant]:
        return [each for each in self._entrants.values() if each.due_at is not None and not each.has_relayed]
