"""Lessons that run beside a lab, exercises in code, and homework. docs/lessons.md gives the form of a lesson."""
