"""Counter-based randomness: a draw depends only on (seed, stage, stream, counter).

The generator is SplitMix64 (Steele, Lea and Flood, 2014), entered at a hashed point per stream.
"""

from typing import Any

import numpy as np

from oracles.compiled import inlined

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


@inlined
def scramble(state: Any) -> Any:
    """64 bits, of which the upper 32 are fully mixed."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@inlined
def bits(key: Any, counter: Any) -> Any:
    """The 64 random bits at place `counter` of a stream."""
    state = scramble(np.uint64(key) + np.uint64(counter) * GOLDEN)
    return state ^ (state >> np.uint64(31))


@inlined
def stream_key(seed: Any, stage: Any, stream: Any) -> Any:
    return bits(bits(bits(seed, 1), stage + 1), stream + 1)


@inlined
def scaled(random: Any, count: Any) -> Any:
    """The upper half of `random` as an unsigned integer below `count`, which is under 2³²."""
    return ((random >> HALF) * np.uint64(count)) >> HALF


@inlined
def below(key: Any, counter: Any, count: Any) -> Any:
    """A uniform integer from 0 to `count` - 1."""
    return np.int64(scaled(bits(key, counter), count))


@inlined
def uniform(key: Any, counter: Any) -> Any:
    """A uniform number strictly between 0 and 1."""
    return (np.int64(bits(key, counter) >> np.uint64(12)) + 0.5) * 2.0**-52
