"""One block of a task, in real or simulated time: the loop, and the parts that it takes."""
