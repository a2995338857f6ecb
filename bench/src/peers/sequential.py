"""What `programs/sequential.kj` does, for the benchmark `sequential`.

Its argument is the number of agents. It prints Python's version. Then, for each line
with a function and its argument, it prints the seconds that it took and the result.
"""

import platform
import random
import sys
import time
from dataclasses import dataclass


def mandelbrot(side: int) -> int:
    rounds = 0
    for row in range(side):
        for column in range(side):
            a, b = column * 3 / side - 2, row * 3 / side - 1.5
            x = y = 0.0
            for _ in range(100):
                if x * x + y * y > 4.0:
                    break
                x, y = x * x - y * y + a, 2.0 * x * y + b
                rounds += 1
    return rounds


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def knapsack(capacity: int) -> int:
    best = [0] * (capacity + 1)
    for item in range(1, 100):
        weight, value = item * 37 % 101, item * 53 % 103
        for room in range(weight, capacity + 1):
            packed = best[room - weight] + value
            if packed > best[room]:  # noqa: PLR1730, since a call of `max` is slower
                best[room] = packed
    return best[capacity]


@dataclass(slots=True)
class Purse:
    coins: int = 1


PURSES = [Purse() for _ in range(int(sys.argv[1]))]


def exchange(rounds: int) -> int:
    order, choose = PURSES.copy(), random.choice
    for _ in range(rounds):
        random.shuffle(order)
        for giver in order:
            if giver.coins > 0:
                giver.coins -= 1
                choose(PURSES).coins += 1
    return sum(purse.coins for purse in PURSES)


def main() -> None:
    print(platform.python_version(), flush=True)
    for line in sys.stdin:
        name, argument = line.split()
        start = time.perf_counter()
        result = globals()[name](int(argument))
        print(time.perf_counter() - start, result, flush=True)


if __name__ == "__main__":
    main()
