# From the repository's root: docker build --file deploy/Dockerfile --tag upsilon:0.1.0 .
FROM python:3.11-slim

# Kernels for a generic processor stay valid on whichever machine runs the image.
ENV PATH=/opt/upsilon/bin:$PATH NUMBA_CPU_NAME=generic

COPY pyproject.toml README.md LICENSE /opt/source/
COPY stream /opt/source/stream
RUN python3 -m venv /opt/upsilon && pip install --no-cache-dir /opt/source

COPY deploy/image /opt/image
RUN NUMBA_CACHE_DIR=/opt/kernels python3 /opt/image/compile_kernels.py && chmod -R a+rX /opt/kernels /opt/image

# Nothing is written outside /tmp.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels UPSILON_HTTP=0.0.0.0:8000 UPSILON_LOG_FORMAT=json
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["sh", "/opt/image/start.sh"]
CMD ["serve"]
