"""Which of these comes next?"""
