"""Help for users' own tests: the contract that a custom oracle must keep."""

from oracles.testing.contract import check_oracle

__all__ = ["check_oracle"]
