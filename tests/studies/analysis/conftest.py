from tests.studies.study.conftest import study

__all__ = ["study"]
