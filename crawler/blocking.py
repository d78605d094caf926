"""Running a coroutine to its end from ordinary code, even inside a notebook's running loop."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def run_blocking(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """Uses a worker thread if this one has a loop. An interrupt cancels, then waits for the end."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        in_loop = False
    else:
        in_loop = True
    if not in_loop:
        return asyncio.run(coroutine)
    begun: Future[asyncio.Task[Value]] = Future()

    async def main() -> Value:
        begun.set_result(asyncio.create_task(coroutine))
        return await begun.result()

    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(asyncio.run, main())
        try:
            return outcome.result()
        except KeyboardInterrupt:
            task = begun.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise


def blocking(
    function: Callable[Arguments, Coroutine[Any, Any, Value]],
) -> Callable[Arguments, Value]:
    """The twin of an `..._async` function that needs no `await`."""

    @functools.wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        return run_blocking(function(*args, **kwargs))

    wrapper.__name__ = wrapper.__qualname__ = function.__name__.removesuffix("_async")
    return wrapper
