"""The files of `koikoi solve` as agents."""

from koikoi_agents.exact.solution import Solution, is_solution
from koikoi_agents.kind import Kind, sharing
from koikoi_env.config.files import user_path

KIND = Kind(
    lambda target: is_solution(user_path(target)),
    lambda spec: sharing(Solution.load(user_path(spec.target))),
    is_certain=True,
)
