"""From saved notebooks to marks, in four steps that `classroom.grade` calls in turn.

read/   a download                          -> Work and its Code (see work.py)
run/    confined processes and their judge  -> Result
store/  earlier runs and the typed marks    -> Mark
write/  grades, pages and uploads
"""
