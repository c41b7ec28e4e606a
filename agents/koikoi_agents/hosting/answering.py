"""`AnsweringAgent`: one whose moves come back as text, so that each may be wrong by itself."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from koikoi_env import BatchAgent, IllegalMoveError, ViewBatch
from koikoi_env.arrays import Ints


class AnsweringAgent(BatchAgent):
    @abstractmethod
    def answers(self, views: ViewBatch, streams: Ints) -> Iterator[int | IllegalMoveError]:
        """For each view in turn, a legal action or what is wrong with the reply."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        answers = list(self.answers(views, streams))
        for answer in answers:
            if isinstance(answer, IllegalMoveError):
                raise answer
        return np.array(answers, np.int64)
