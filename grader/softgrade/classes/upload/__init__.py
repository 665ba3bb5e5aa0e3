"""Writes what goes back to the students, in the form that Canvas or Moodle takes."""
