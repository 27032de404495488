"""The Sarsa partner's best settings when it learns alone, from benchmarks/tune_sarsa.py. It keeps them when advised."""

TUNED = {
    "four-rooms": {"step_size": 0.2, "trace_decay": 0.3, "epsilon": 0.3, "initial": 0.0},
    "foraging": {"step_size": 0.4, "trace_decay": 0.6, "epsilon": 0.1, "initial": 3.0},
    "foraging-slippery": {"step_size": 0.2, "trace_decay": 0.3, "epsilon": 0.3, "initial": 0.3},
    "taxi": {"step_size": 1.0, "trace_decay": 0.0, "epsilon": 0.01, "initial": 10.0},
    "frozen-lake": {"step_size": 0.05, "trace_decay": 0.3, "epsilon": 0.1, "initial": 0.3},
}
