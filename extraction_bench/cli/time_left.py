"""How long the rest of a run will take, judged by the pace of its later half.

Under a rate limit the first documents go out in a burst, whose pace the rest will never have.
"""

from __future__ import annotations

from collections import deque

_KNOWN_AFTER_S = 2.0
_LONGEST_VIEW_S = 600.0


class TimeLeft:
    def __init__(self, now: float, done: int) -> None:
        self.began = now
        self._steps = deque([(now, done)])  # when each count was first seen

    def seconds(self, now: float, done: int, left: int) -> int | None:
        steps, elapsed_s = self._steps, now - self.began
        if done != steps[-1][1]:
            steps.append((now, done))
        while len(steps) > 2 and steps[1][0] <= now - min(elapsed_s / 2, _LONGEST_VIEW_S):
            steps.popleft()
        since, done_then = steps[0]
        if done <= done_then or left <= 0 or elapsed_s < _KNOWN_AFTER_S:
            return None
        return round((now - since) * left / (done - done_then))
