"""The course: lessons beside the labs, exercises, and homework."""

LABS_WITH_LESSONS = "lessons/labs.txt"  # on a site, whose lecturer may have left a lab without any
