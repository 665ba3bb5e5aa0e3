# For grading a class on macOS or Windows. See containment.md.
FROM python:3.13-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap libseccomp2 \
    gcc g++ libc6-dev default-jdk-headless nodejs rustc golang-go \
 && pip install --no-cache-dir numpy scipy matplotlib

# The grader has a Python of its own, in a folder that submissions cannot enter.
COPY pyproject.toml README.md /opt/grader/source/
COPY grader /opt/grader/source/grader
COPY cases /opt/grader/source/cases
COPY reference /opt/grader/source/reference
RUN python -m venv /opt/grader/env \
 && /opt/grader/env/bin/pip install --no-cache-dir /opt/grader/source \
 && chmod 700 /opt/grader

WORKDIR /class
ENTRYPOINT ["/opt/grader/env/bin/softgrade"]
