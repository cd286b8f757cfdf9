# The image of `refloat controller`. See docs/controller.md.
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl openssh-client openssl
WORKDIR /opt/refloat
COPY scripts scripts
COPY temporal temporal
# A partial restore decodes objects with these, and needs an API server at least as new as the cluster's.
ARG KUBERNETES_VERSION=1.34.3
RUN scripts/tools.sh temporal temporal-licences etcd-3.5 kubernetes-${KUBERNETES_VERSION} \
  && cp .tools/etcd-3.5/etcd .tools/kubernetes-${KUBERNETES_VERSION}/kube-apiserver .tools/bin/
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates ipmitool tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o 1000 -g 1000 /var/lib/refloat
WORKDIR /opt/refloat
COPY --from=build /opt/refloat/.tools/bin/temporal /opt/refloat/.tools/bin/etcd /opt/refloat/.tools/bin/kube-apiserver /usr/local/bin/
COPY --from=build /opt/refloat/.tools/temporal-licences /usr/local/share/doc/temporal
COPY --from=build /opt/refloat/package.json ./
COPY --from=build /opt/refloat/temporal temporal
COPY --from=build /opt/refloat/node_modules node_modules
COPY --from=build /opt/refloat/dist dist
RUN ln -s /opt/refloat/dist/starter/cli/main.js /usr/local/bin/refloat
ENV REFLOAT_HOME=/var/lib/refloat/home
USER 1000:1000
# The embedded Temporal server is detached from Refloat, so something else must reap it.
ENTRYPOINT ["tini", "--", "refloat"]
CMD ["controller"]
