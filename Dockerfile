FROM python:3.15-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential
COPY . /source
RUN python -m venv /opt/agentplatform \
    && /opt/agentplatform/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres,s3]'

FROM python:3.15-slim
COPY --from=build /opt/agentplatform /opt/agentplatform
RUN useradd --uid 1000 agentplatform && install -d -o agentplatform -m 700 /data
ENV PATH=/opt/agentplatform/bin:$PATH AGENTPLATFORM_HOME=/data HF_HOME=/data/models
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
ENTRYPOINT ["agentplatform"]
CMD ["serve", "--host", "0.0.0.0"]
