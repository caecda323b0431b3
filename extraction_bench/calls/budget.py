"""The cap, shared by every run of a command.

Invariant: what is committed (spent or unconfirmed) plus what calls in flight hold never exceeds
the cap, as long as no call costs more than it reserved.
"""

from __future__ import annotations

import threading

from extraction_bench.calls.halt import POLL_S, Halt


class Budget:
    def __init__(self, cap_usd: float | None, committed_usd: float = 0.0) -> None:
        self.cap_usd = cap_usd
        self.committed_usd = committed_usd
        self._held_usd = 0.0
        self._holders = 0
        self._changed = threading.Condition()

    def hold(self, usd: float, halt: Halt) -> bool:
        """Set a worst case aside, after calls in flight if need be. False if it never fits."""
        with self._changed:
            while usd and self.cap_usd is not None:
                if self.committed_usd + usd > self.cap_usd:
                    return False
                if self.committed_usd + self._held_usd + usd <= self.cap_usd:
                    break
                self._changed.wait(POLL_S)
                halt.check()
            self._held_usd += usd
            self._holders += 1
            return True

    def settle(self, held_usd: float, charged_usd: float) -> None:
        with self._changed:
            self._holders -= 1
            # Back to an exact zero, so that rounding cannot build up.
            self._held_usd = self._held_usd - held_usd if self._holders else 0.0
            self.committed_usd += charged_usd
            self._changed.notify_all()

    def adjust(self, usd: float) -> None:
        """Correct an earlier charge, as when a batch's reservation gives way to its bill."""
        with self._changed:
            self.committed_usd += usd
            self._changed.notify_all()
