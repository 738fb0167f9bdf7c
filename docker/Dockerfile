# From the repository's root: docker build -f docker/Dockerfile -t graphcue .
FROM python:3.11-slim
ARG EXTRAS=text,image
COPY pyproject.toml README.md LICENSE /src/
COPY backend /src/backend
COPY docker/install.sh /src/docker/
RUN sh /src/docker/install.sh /src /opt/graphcue "$EXTRAS" \
    && useradd --uid 10001 --create-home graphcue \
    && install -d -o graphcue -m 700 /data
ENV PATH=/opt/graphcue/bin:$PATH MODEL_DIR=/data/graphcue HF_HOME=/data/models PORT=9090
USER 10001
VOLUME /data
EXPOSE 9090
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/health')"]
ENTRYPOINT ["graphcue"]
CMD ["serve", "--host", "0.0.0.0"]
