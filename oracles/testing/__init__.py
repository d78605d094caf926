"""Help for users' own tests: a contract for custom oracles, and a pytest fixture for the mock."""

from typing import TYPE_CHECKING

from oracles.lazy import lazy_names

if TYPE_CHECKING:
    from oracles.testing.contract import check_oracle

__all__ = ["check_oracle"]
__getattr__ = lazy_names(__name__, {"check_oracle": "contract"})
