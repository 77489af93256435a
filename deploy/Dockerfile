# Build from the top of the repository: docker build -f deploy/Dockerfile .
FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/hereabouts \
    && grep -hv '^-e' requirements.txt requirements-cluster.txt > /tmp/constraints.txt \
    && /opt/hereabouts/bin/pip install --no-cache-dir --constraint /tmp/constraints.txt '.[cluster]'

FROM python:3.13-slim
# The OpenStreetMap reader links against expat, which the slim image lacks.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/* \
    && useradd --system --home-dir /data hereabouts \
    && install -d -o hereabouts -m 700 /data
COPY --from=build /opt/hereabouts /opt/hereabouts
ENV PATH=/opt/hereabouts/bin:$PATH HEREABOUTS_DATA=/data/hereabouts
USER hereabouts
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["hereabouts", "serve", "--host", "0.0.0.0"]
