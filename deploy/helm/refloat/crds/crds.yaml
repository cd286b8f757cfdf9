apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hosts.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: Host
    plural: hosts
    singular: host
    shortNames:
      - rfh
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Address
          type: string
          jsonPath: .spec.address
        - name: Cluster
          type: string
          jsonPath: .metadata.labels.refloat\.dev/cluster
        - name: Etcd-Ready
          type: string
          jsonPath: .metadata.labels.refloat\.dev/etcd-ready
        - name: Domain
          type: string
          jsonPath: .spec.failureDomain
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A machine.
          required:
            - spec
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: A machine.
            metadata:
              type: object
            spec:
              type: object
              required:
                - address
              description: Where the machine is, and how to work on it.
              properties:
                address:
                  type: string
                  description: A host name, an IP address, or a Host of the SSH configuration.
                  pattern: ^([\p{L}\p{N}_][\p{L}\p{N}_.+-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(%[\w.-]+)?)$
                failureDomain:
                  description: The rack or zone. `apply` spreads members over them.
                  type: string
                  pattern: ^[^\p{Cc}]*$
                ssh:
                  description: How to log in. The SSH configuration, the agent and known_hosts fill the gaps.
                  type: object
                  properties:
                    user:
                      description: The account to log in as.
                      type: string
                      pattern: ^[^-\p{Cc}][^\p{Cc}]*$
                    port:
                      description: The SSH port.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    privateKey:
                      type: object
                      description: The private key to log in with.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    passphrase:
                      type: object
                      description: The private key's passphrase.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    password:
                      type: object
                      description: The login password.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    knownHosts:
                      type: object
                      description: The trusted host keys, in the format of known_hosts.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    jump:
                      description: Jump hosts, nearest to the worker first.
                      type: array
                      items:
                        type: object
                        required:
                          - address
                        properties:
                          address:
                            type: string
                            description: The jump host's name or IP address.
                            pattern: ^([\p{L}\p{N}_][\p{L}\p{N}_.+-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(%[\w.-]+)?)$
                          user:
                            description: The account to log in as.
                            type: string
                            pattern: ^[^-\p{Cc}][^\p{Cc}]*$
                          port:
                            description: The SSH port.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          privateKey:
                            type: object
                            description: The private key to log in with.
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                          passphrase:
                            type: object
                            description: The private key's passphrase.
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                          password:
                            type: object
                            description: The login password.
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                          knownHosts:
                            type: object
                            description: The trusted host keys, in the format of known_hosts.
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                    become:
                      description: How to become root. With none, Refloat works as the login.
                      type: string
                      enum:
                        - sudo
                        - none
                    sudoPassword:
                      type: object
                      description: The password that sudo asks for.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    connectTimeout:
                      description: How long connecting and logging in may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                mac:
                  description: The MAC address of one of the machine's interfaces.
                  type: string
                  pattern: ^[^\p{Cc}]*$
                disk:
                  description: The machine's system disk. Refloat never writes to the device.
                  type: string
                  pattern: ^\/dev(\/[\w.:@+-]+)+$
                network:
                  description: The machine's network, as a record. Refloat does not configure it.
                  type: object
                  properties:
                    netmask:
                      description: The mask of the address's subnet.
                      type: string
                      pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$
                    gateway:
                      description: The default gateway.
                      type: string
                      pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$
                    nameservers:
                      description: The DNS servers.
                      type: array
                      items:
                        type: string
                        pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$
                    vlan:
                      description: The VLAN id.
                      type: integer
                      minimum: 1
                      maximum: 4094
                bmc:
                  description: The machine's management controller.
                  type: object
                  required:
                    - url
                  properties:
                    url:
                      type: string
                      description: ipmi://HOST:PORT, or https://HOST for Redfish, with the path of a system if it manages several.
                      pattern: ^(ipmi:\/\/(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:(6553[0-5]|655[0-2][0-9]|65[0-4][0-9]{2}|6[0-4][0-9]{3}|[1-5][0-9]{4}|[1-9][0-9]{0,3}))?\/?|https:\/\/(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:(6553[0-5]|655[0-2][0-9]|65[0-4][0-9]{2}|6[0-4][0-9]{3}|[1-5][0-9]{4}|[1-9][0-9]{0,3}))?(\/|\/redfish\/v1[\w./~:-]*)?)$
                    username:
                      description: The controller's account.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    password:
                      type: object
                      description: That account's password.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    ca:
                      type: object
                      description: "Redfish: the CA of the controller's certificate, or a self-signed one itself."
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    insecure:
                      description: "Redfish: do not verify the controller's certificate."
                      type: boolean
                    cipherSuite:
                      description: "IPMI: the cipher suite, in place of 17 and then 3."
                      type: integer
                      minimum: 1
                      maximum: 17
                    timeout:
                      description: How long the controller may take to answer.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                stateDir:
                  description: The folder for Refloat's own records on this host.
                  type: string
                  pattern: ^\/[^\p{Cc}]*$
                etcd:
                  description: Each field replaces what discovery finds, and what the cluster says.
                  type: object
                  properties:
                    unit:
                      description: The systemd unit that runs etcd.
                      type: string
                      pattern: ^\w[\w:.@\\-]*$
                    start:
                      description: A shell command that starts etcd, on a host with no systemd.
                      type: string
                      pattern: \S
                    stop:
                      description: A shell command that stops it.
                      type: string
                      pattern: \S
                    logFile:
                      description: Where etcd logs when start runs it.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    configFile:
                      description: The file that etcd is given with --config-file.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    envFiles:
                      description: Files of etcd's ETCD_* variables. A later one wins.
                      type: array
                      items:
                        type: string
                        pattern: ^\/[^\p{Cc}]*$
                    binary:
                      description: The etcd program.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    restoreTool:
                      description: The etcdutl or etcdctl program to prefer.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    user:
                      description: The account that etcd runs as.
                      type: string
                      pattern: ^[^-\p{Cc}][^\p{Cc}]*$
                    name:
                      description: The member's name.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    dataDir:
                      description: etcd's data folder.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    walDir:
                      description: etcd's write-ahead log folder, when it is not in the data folder.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    peerUrls:
                      description: The URLs at which other members reach this one.
                      minItems: 1
                      type: array
                      items:
                        type: string
                        pattern: ^https?:\/\/[^\s,/@]+:[0-9]{1,5}\/?$
                    clientUrl:
                      description: The member's client URL, as dialled from the host itself.
                      type: string
                      pattern: ^https?:\/\/[^\s,/@]+:[0-9]{1,5}\/?$
                    caFile:
                      description: The CA that signed etcd's server certificate.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    certFile:
                      description: A client certificate that etcd accepts.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    keyFile:
                      description: That certificate's key.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdclusters.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: EtcdCluster
    plural: etcdclusters
    singular: etcdcluster
    shortNames:
      - rfe
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Servers
          type: integer
          jsonPath: .status.replicas
        - name: Healthy
          type: integer
          jsonPath: .status.readyReplicas
        - name: Version
          type: string
          jsonPath: .spec.version
        - name: Snapshot
          type: date
          jsonPath: .status.newestSnapshotAt
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Standalone etcd on selected hosts.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: Standalone etcd on selected hosts.
            metadata:
              type: object
            spec:
              type: object
              required:
                - hostSelector
              description: Which hosts run the cluster, and how to look after it.
              properties:
                hostSelector:
                  type: object
                  required:
                    - matchLabels
                  description: The Hosts that run the members.
                  properties:
                    matchLabels:
                      type: object
                      description: A Host must have all of these labels.
                      additionalProperties:
                        type: string
                version:
                  description: The etcd that `apply` installs. Without it the cluster is adopted as it is found.
                  type: string
                  pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                artifacts:
                  description: "Where etcd's release archives and SHA256SUMS are. Default: its makers."
                  type: object
                  properties:
                    path:
                      description: A folder on the worker, in the namespace's own.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    url:
                      description: A folder on a web server, which the worker fetches from.
                      type: string
                      pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                  x-kubernetes-validations:
                    - rule: has(self.path) != has(self.url)
                      message: must have exactly one of path and url
                extraArgs:
                  description: More flags for etcd, by name, with no dashes before it.
                  type: object
                  additionalProperties:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                ca:
                  description: "The CA that signs members' and clients' certificates. Default: the cluster's, or a new one."
                  type: object
                  required:
                    - cert
                    - key
                  properties:
                    cert:
                      type: object
                      description: The CA's certificate, as PEM, with any others that members should trust.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    key:
                      type: object
                      description: Its key. It never leaves the worker, except in an encrypted backup.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                replicas:
                  description: How many members to keep. The other selected Hosts are spares.
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: must be odd, since one member more survives no more failures
                minReadySeconds:
                  description: How long a new or restarted member must stay healthy before a rollout goes on.
                  type: integer
                  minimum: 0
                  maximum: 3600
                  default: 10
                healthCheck:
                  description: Turns on health checks.
                  type: object
                  properties:
                    interval:
                      description: The time between checks.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    healAfter:
                      description: How long a member must stay down before autoHeal acts.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    healBackoff:
                      description: The wait after a heal. It doubles with each further one.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                autoHeal:
                  description: Start or replace a member that stays down. It turns on health checks.
                  type: boolean
                etcd:
                  description: Each field replaces what discovery finds on every host.
                  type: object
                  properties:
                    unit:
                      description: The systemd unit that runs etcd.
                      type: string
                      pattern: ^\w[\w:.@\\-]*$
                    start:
                      description: A shell command that starts etcd, on a host with no systemd.
                      type: string
                      pattern: \S
                    stop:
                      description: A shell command that stops it.
                      type: string
                      pattern: \S
                    logFile:
                      description: Where etcd logs when start runs it.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    configFile:
                      description: The file that etcd is given with --config-file.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    envFiles:
                      description: Files of etcd's ETCD_* variables. A later one wins.
                      type: array
                      items:
                        type: string
                        pattern: ^\/[^\p{Cc}]*$
                    binary:
                      description: The etcd program.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    restoreTool:
                      description: The etcdutl or etcdctl program to prefer.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    user:
                      description: The account that etcd runs as.
                      type: string
                      pattern: ^[^-\p{Cc}][^\p{Cc}]*$
                    name:
                      description: The member's name.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    dataDir:
                      description: etcd's data folder.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    walDir:
                      description: etcd's write-ahead log folder, when it is not in the data folder.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    peerUrls:
                      description: The URLs at which other members reach this one.
                      minItems: 1
                      type: array
                      items:
                        type: string
                        pattern: ^https?:\/\/[^\s,/@]+:[0-9]{1,5}\/?$
                    clientUrl:
                      description: The member's client URL, as dialled from the host itself.
                      type: string
                      pattern: ^https?:\/\/[^\s,/@]+:[0-9]{1,5}\/?$
                    caFile:
                      description: The CA that signed etcd's server certificate.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    certFile:
                      description: A client certificate that etcd accepts.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                    keyFile:
                      description: That certificate's key.
                      type: string
                      pattern: ^\/[^\p{Cc}]*$
                client:
                  description: Credentials for etcd's API that the worker holds.
                  type: object
                  properties:
                    ca:
                      type: object
                      description: The CA that signed etcd's server certificates.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    cert:
                      type: object
                      description: A client certificate that etcd accepts.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    key:
                      type: object
                      description: That certificate's key.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    username:
                      description: An etcd user with the root role.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    password:
                      type: object
                      description: That user's password.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                hardware:
                  description: Thresholds of the hardware checks, and which to skip.
                  type: object
                  properties:
                    servers:
                      description: What a host of the control plane, or of etcd, must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    workers:
                      description: What a worker must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    maxClockSkew:
                      description: "How far a host's clock may be from the others'. Default: 1s."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    maxFdatasync:
                      description: "The slowest that 99% of syncs to etcd's disk may be. Default: 10ms."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    skip:
                      description: Checks to leave out, by name.
                      type: array
                      items:
                        type: string
                        enum:
                          - list
                          - capacity
                          - endpoint
                          - networks
                          - artifacts
                          - bmc
                          - cpu
                          - memory
                          - space
                          - disk
                          - mac
                          - os
                          - modules
                          - cgroups
                          - swap
                          - ports
                          - clock
                          - machineId
                          - peers
                          - fdatasync
                stateDir:
                  description: The folder for Refloat's own records on each host.
                  type: string
                  pattern: ^\/[^\p{Cc}]*$
                backup:
                  description: The cluster's snapshots.
                  type: object
                  required:
                    - store
                  properties:
                    store:
                      type: object
                      description: Where snapshots are kept.
                      properties:
                        path:
                          description: A folder on the worker, in the namespace's own.
                          type: string
                          pattern: ^[^\p{Cc}]*$
                        s3:
                          description: A bucket on AWS, or on another server that speaks S3.
                          type: object
                          required:
                            - bucket
                          properties:
                            bucket:
                              type: string
                              description: The bucket, which must exist.
                              pattern: ^[A-Za-z0-9][\w.-]{1,254}$
                            prefix:
                              description: A folder in the bucket. Each cluster gets a folder of its own below it.
                              type: string
                              pattern: ^[^\p{Cc}]*$
                            endpoint:
                              description: "The S3 server's URL. Default: AWS."
                              type: string
                              pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                            region:
                              description: "Default: $AWS_REGION, or us-east-1."
                              type: string
                              pattern: ^[A-Za-z0-9][A-Za-z0-9-]*$
                            accessKeyId:
                              type: object
                              description: "Default: the worker's usual AWS credentials."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            secretAccessKey:
                              type: object
                              description: The secret of accessKeyId.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            sessionToken:
                              type: object
                              description: For temporary keys.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            ca:
                              type: object
                              description: "The CA of the endpoint's certificate, as PEM. Default: the public ones."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            pathStyle:
                              description: "Name the bucket in the path, not in the host name. Default: true if there is an endpoint."
                              type: boolean
                            serverSideEncryption:
                              description: Have the server encrypt what it keeps.
                              type: string
                              enum:
                                - AES256
                                - aws:kms
                            kmsKeyId:
                              description: "The key for aws:kms. Default: the server's own."
                              type: string
                              pattern: ^[^\p{Cc}]*$
                      x-kubernetes-validations:
                        - rule: has(self.path) != has(self.s3)
                          message: must have exactly one of path and s3
                    compression:
                      description: "How new snapshots are compressed. Default: none."
                      type: string
                      enum:
                        - gzip
                        - none
                    encryption:
                      description: Encrypt new snapshots with age before they leave the worker.
                      type: object
                      properties:
                        identity:
                          type: object
                          description: Private keys from age-keygen. Each of them opens every new backup.
                          required:
                            - secretRef
                          properties:
                            secretRef:
                              description: A Kubernetes Secret in the resource's namespace.
                              type: object
                              required:
                                - name
                                - key
                              properties:
                                name:
                                  type: string
                                  description: The Secret's name.
                                  pattern: ^[^\p{Cc}]*$
                                key:
                                  type: string
                                  description: The key within it.
                                  pattern: ^[^\p{Cc}]*$
                        recipients:
                          description: Public keys to encrypt to as well. With these alone, the worker cannot read its backups.
                          minItems: 1
                          type: array
                          items:
                            type: string
                            pattern: ^age1[a-z0-9]{58,}$
                    schedule:
                      description: "When to take a snapshot: a cron line, @daily or @every 6h. `apply` sets it."
                      type: string
                    timeZone:
                      description: The zone of the schedules, and of retention's days, such as Europe/Berlin. The default is UTC.
                      type: string
                      default: UTC
                    keep:
                      description: Which snapshots a prune keeps. Without it, none is ever pruned.
                      type: object
                      properties:
                        last:
                          description: Keeps this many of the newest snapshots.
                          type: integer
                          minimum: 0
                        hourly:
                          description: Keeps the newest snapshot of each of the last so many hours that have one.
                          type: integer
                          minimum: 0
                        daily:
                          description: The same for days.
                          type: integer
                          minimum: 0
                        weekly:
                          description: The same for weeks, which begin on Monday.
                          type: integer
                          minimum: 0
                        monthly:
                          description: The same for months.
                          type: integer
                          minimum: 0
                    drill:
                      description: Proves snapshots by restoring them into a scratch etcd.
                      type: object
                      properties:
                        schedule:
                          description: When to drill the newest snapshot, as in backup.schedule.
                          type: string
                    include:
                      description: More files and folders on the servers, which an encrypted backup keeps and `restore --map` writes.
                      type: array
                      items:
                        type: string
                        pattern: ^\/[^\p{Cc}]*$
                    authorityKeys:
                      description: Keys of the cluster's certificate authorities that no host has. An encrypted backup keeps them.
                      type: array
                      items:
                        type: object
                        required:
                          - secretRef
                        properties:
                          secretRef:
                            description: A Kubernetes Secret in the resource's namespace.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                type: string
                                description: The Secret's name.
                                pattern: ^[^\p{Cc}]*$
                              key:
                                type: string
                                description: The key within it.
                                pattern: ^[^\p{Cc}]*$
                alerts:
                  description: Who is told of failures, and of backups that succeed.
                  type: object
                  properties:
                    webhook:
                      type: object
                      description: A URL that is sent a JSON POST for each failure and change of health.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    ping:
                      type: object
                      description: A URL that is sent a GET after each backup that succeeds.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    drillPing:
                      type: object
                      description: A URL that is sent a GET after each drill that passes.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                setAside:
                  description: Retention of the data that restores set aside.
                  type: object
                  properties:
                    keep:
                      description: How many sets to keep on each host.
                      type: integer
                      minimum: 1
                    minAge:
                      description: A set younger than this is always kept.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                timeouts:
                  description: Deadlines for this cluster's operations.
                  type: object
                  properties:
                    approval:
                      description: How long a plan waits for approval.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    reconnect:
                      description: How long a host may stay out of reach.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    transfer:
                      description: How long copying a snapshot may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    step:
                      description: How long one step on a host may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    start:
                      description: How long etcd may take to start.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    drain:
                      description: How long the pods of a Node may take to leave it.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    preview:
                      description: How long a restore's plan may take to find what would change.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    heartbeat:
                      description: How long a worker may be silent before its work is retried.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                deletionPolicy:
                  description: With Delete, deleting the Kubernetes resource takes the cluster down, as `refloat delete` does.
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Retain
              x-kubernetes-validations:
                - rule: "has(self.stateDir) ? has(oldSelf.stateDir) && self.stateDir == oldSelf.stateDir : !has(oldSelf.stateDir)"
                  message: stateDir cannot be changed
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                hardwareCheck:
                  description: The last hardware check that was asked for by annotation.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                touched:
                  description: Some apply has got as far as changing something.
                  type: boolean
                appliedAt:
                  description: When an apply last succeeded. From then on it is never created again.
                  type: string
                  format: date-time
                health:
                  description: As `refloat status` would say.
                  type: string
                  enum:
                    - healthy
                    - degraded
                    - down
                    - unknown
                summary:
                  description: How the cluster stands.
                  type: string
                problems:
                  description: What the last look at the hosts and the store found.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                advice:
                  description: The least destructive fix comes first.
                  type: array
                  items:
                    type: string
                clusterId:
                  description: Refloat's id for the cluster, which outlives restores.
                  type: string
                members:
                  description: The servers.
                  type: array
                  items:
                    type: object
                    required:
                      - host
                      - healthy
                    properties:
                      host:
                        type: string
                        description: The Host.
                      healthy:
                        type: boolean
                        description: Its etcd is in touch with the quorum, and its API server serves.
                      id:
                        description: etcd's id for the member, in decimal.
                        type: string
                      leader:
                        description: It leads etcd.
                        type: boolean
                      etcdVersion:
                        description: The etcd that it runs.
                        type: string
                      kubernetesVersion:
                        description: The Kubernetes that it runs.
                        type: string
                replicas:
                  description: How many servers there are.
                  type: integer
                readyReplicas:
                  description: How many of them are healthy.
                  type: integer
                newestSnapshotAt:
                  description: When the newest snapshot that can be restored was taken.
                  type: string
                  format: date-time
                restoredBy:
                  description: The last restore or undo of the whole cluster.
                  type: string
                observedAfter:
                  description: These findings are newer than any operation that had ended by this time.
                  type: string
                  format: date-time
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: Cluster
    plural: clusters
    singular: cluster
    shortNames:
      - rfc
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.controlPlane.replicas
          statusReplicasPath: .status.replicas
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Distribution
          type: string
          jsonPath: .spec.distribution
        - name: Servers
          type: integer
          jsonPath: .status.replicas
        - name: Healthy
          type: integer
          jsonPath: .status.readyReplicas
        - name: Version
          type: string
          jsonPath: .spec.version
        - name: Snapshot
          type: date
          jsonPath: .status.newestSnapshotAt
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Kubernetes on selected hosts.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: Kubernetes on selected hosts.
            metadata:
              type: object
            spec:
              type: object
              required:
                - distribution
                - controlPlane
              description: Which hosts run the cluster, and how to look after it.
              properties:
                distribution:
                  type: string
                  enum:
                    - kubeadm
                    - rke2
                    - k3s
                  description: What installed Kubernetes on the hosts.
                controlPlane:
                  type: object
                  required:
                    - hostSelector
                  description: The servers.
                  properties:
                    hostSelector:
                      type: object
                      required:
                        - matchLabels
                      description: The Hosts that run an API server, etcd, or both.
                      properties:
                        matchLabels:
                          type: object
                          description: A Host must have all of these labels.
                          additionalProperties:
                            type: string
                    endpoint:
                      description: Where clients reach the API. `refloat kubeconfig` writes it.
                      type: string
                      pattern: ^([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$
                    replicas:
                      description: "How many control-plane hosts to keep. Default: every selected Host."
                      type: integer
                      minimum: 1
                      maximum: 9
                    labels:
                      description: Labels for the group's Nodes.
                      type: object
                      additionalProperties:
                        type: string
                    taints:
                      description: Taints for them. For the control plane, these replace kubeadm's own.
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - effect
                        properties:
                          key:
                            type: string
                            description: The taint's key.
                            pattern: ^[^\p{Cc}]*$
                          value:
                            description: Its value.
                            type: string
                          effect:
                            type: string
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                            description: What it does to pods that do not tolerate it.
                    files:
                      description: More files for the group's hosts, written before they join.
                      type: array
                      items:
                        type: object
                        required:
                          - path
                        properties:
                          path:
                            type: string
                            description: Where it goes on each host.
                            pattern: ^\/[^\p{Cc}]*$
                          content:
                            description: Its text, which must hold no secret.
                            type: string
                          from:
                            type: object
                            description: Or a reference to its text.
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                          mode:
                            description: "Default: 0644 for content, and 0600 for a reference."
                            type: string
                            pattern: ^0?[0-7]{3}$
                    staticPods:
                      description: Manifests of static pods that serve the endpoint, such as kube-vip.
                      type: array
                      items:
                        type: object
                        required:
                          - secretRef
                        properties:
                          secretRef:
                            description: A Kubernetes Secret in the resource's namespace.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                type: string
                                description: The Secret's name.
                                pattern: ^[^\p{Cc}]*$
                              key:
                                type: string
                                description: The key within it.
                                pattern: ^[^\p{Cc}]*$
                workers:
                  description: Groups of workers, which RKE2 and k3s call agents.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - hostSelector
                    properties:
                      name:
                        type: string
                        description: The group's name.
                        pattern: ^[^\p{Cc}]*$
                      hostSelector:
                        type: object
                        required:
                          - matchLabels
                        description: The Hosts in the group.
                        properties:
                          matchLabels:
                            type: object
                            description: A Host must have all of these labels.
                            additionalProperties:
                              type: string
                      replicas:
                        description: "How many workers to keep. Default: every selected Host."
                        type: integer
                        minimum: 0
                      labels:
                        description: Labels for the group's Nodes.
                        type: object
                        additionalProperties:
                          type: string
                      taints:
                        description: Taints for them. For the control plane, these replace kubeadm's own.
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              description: The taint's key.
                              pattern: ^[^\p{Cc}]*$
                            value:
                              description: Its value.
                              type: string
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What it does to pods that do not tolerate it.
                      files:
                        description: More files for the group's hosts, written before they join.
                        type: array
                        items:
                          type: object
                          required:
                            - path
                          properties:
                            path:
                              type: string
                              description: Where it goes on each host.
                              pattern: ^\/[^\p{Cc}]*$
                            content:
                              description: Its text, which must hold no secret.
                              type: string
                            from:
                              type: object
                              description: Or a reference to its text.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            mode:
                              description: "Default: 0644 for content, and 0600 for a reference."
                              type: string
                              pattern: ^0?[0-7]{3}$
                      maxUnavailable:
                        description: "How many are upgraded in place at once. Default: 1, or 0 with maxSurge."
                        type: integer
                        minimum: 0
                      maxSurge:
                        description: "How many spare hosts an upgrade moves workers onto at once. Default: 0."
                        type: integer
                        minimum: 0
                etcdRef:
                  description: "For kubeadm with an external etcd: that etcd."
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      description: An EtcdCluster in the same file or namespace.
                      pattern: ^[^\p{Cc}]*$
                version:
                  description: The Kubernetes that `apply` installs with kubeadm. Without it the cluster is adopted as it is found.
                  type: string
                  pattern: ^1\.[0-9]+\.[0-9]+$
                network:
                  description: The networks of a cluster that Refloat builds.
                  type: object
                  properties:
                    pods:
                      description: "The pods' addresses. Default: 10.244.0.0/16."
                      type: string
                      pattern: ^[0-9A-Fa-f:.]+\/[0-9]{1,3}(,[0-9A-Fa-f:.]+\/[0-9]{1,3})?$
                    services:
                      description: "The Services' addresses. Default: 10.96.0.0/12."
                      type: string
                      pattern: ^[0-9A-Fa-f:.]+\/[0-9]{1,3}(,[0-9A-Fa-f:.]+\/[0-9]{1,3})?$
                    cni:
                      description: What sets up the pod network.
                      type: object
                      properties:
                        manifests:
                          description: Kubernetes manifests, applied in order.
                          minItems: 1
                          type: array
                          items:
                            type: object
                            required:
                              - secretRef
                            properties:
                              secretRef:
                                description: A Kubernetes Secret in the resource's namespace.
                                type: object
                                required:
                                  - name
                                  - key
                                properties:
                                  name:
                                    type: string
                                    description: The Secret's name.
                                    pattern: ^[^\p{Cc}]*$
                                  key:
                                    type: string
                                    description: The key within it.
                                    pattern: ^[^\p{Cc}]*$
                artifacts:
                  description: "Where kubeadm, the kubelet and containerd are. Default: their makers."
                  type: object
                  properties:
                    path:
                      description: A folder on the worker, in the namespace's own.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    url:
                      description: A folder on a web server, which the worker fetches from.
                      type: string
                      pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                  x-kubernetes-validations:
                    - rule: has(self.path) != has(self.url)
                      message: must have exactly one of path and url
                containerd:
                  description: What a host that has no container runtime is given.
                  type: object
                  properties:
                    version:
                      description: "Default: 2.1.4."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                    runcVersion:
                      description: "Default: 1.3.0."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                    cniPluginsVersion:
                      description: "Default: 1.7.1."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                images:
                  description: Where container images come from.
                  type: object
                  properties:
                    repository:
                      description: A registry that mirrors Kubernetes' images.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    archives:
                      description: A folder on the worker with image archives, which every host imports.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                kubeadm:
                  description: Changes to kubeadm's configuration.
                  type: object
                  properties:
                    patches:
                      description: YAML documents, each merged into kubeadm's document of its kind.
                      type: array
                      items:
                        type: string
                    ignorePreflightErrors:
                      description: kubeadm's checks to pass over, by name.
                      type: array
                      items:
                        type: string
                        pattern: ^[^\p{Cc}]*$
                healthCheck:
                  description: Turns on health checks of its etcd.
                  type: object
                  properties:
                    interval:
                      description: The time between checks.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                hardware:
                  description: Thresholds of the hardware checks, and which to skip.
                  type: object
                  properties:
                    servers:
                      description: What a host of the control plane, or of etcd, must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    workers:
                      description: What a worker must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    maxClockSkew:
                      description: "How far a host's clock may be from the others'. Default: 1s."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    maxFdatasync:
                      description: "The slowest that 99% of syncs to etcd's disk may be. Default: 10ms."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    skip:
                      description: Checks to leave out, by name.
                      type: array
                      items:
                        type: string
                        enum:
                          - list
                          - capacity
                          - endpoint
                          - networks
                          - artifacts
                          - bmc
                          - cpu
                          - memory
                          - space
                          - disk
                          - mac
                          - os
                          - modules
                          - cgroups
                          - swap
                          - ports
                          - clock
                          - machineId
                          - peers
                          - fdatasync
                stateDir:
                  description: The folder for Refloat's own records on each host.
                  type: string
                  pattern: ^\/[^\p{Cc}]*$
                backup:
                  description: The cluster's snapshots.
                  type: object
                  required:
                    - store
                  properties:
                    store:
                      type: object
                      description: Where snapshots are kept.
                      properties:
                        path:
                          description: A folder on the worker, in the namespace's own.
                          type: string
                          pattern: ^[^\p{Cc}]*$
                        s3:
                          description: A bucket on AWS, or on another server that speaks S3.
                          type: object
                          required:
                            - bucket
                          properties:
                            bucket:
                              type: string
                              description: The bucket, which must exist.
                              pattern: ^[A-Za-z0-9][\w.-]{1,254}$
                            prefix:
                              description: A folder in the bucket. Each cluster gets a folder of its own below it.
                              type: string
                              pattern: ^[^\p{Cc}]*$
                            endpoint:
                              description: "The S3 server's URL. Default: AWS."
                              type: string
                              pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                            region:
                              description: "Default: $AWS_REGION, or us-east-1."
                              type: string
                              pattern: ^[A-Za-z0-9][A-Za-z0-9-]*$
                            accessKeyId:
                              type: object
                              description: "Default: the worker's usual AWS credentials."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            secretAccessKey:
                              type: object
                              description: The secret of accessKeyId.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            sessionToken:
                              type: object
                              description: For temporary keys.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            ca:
                              type: object
                              description: "The CA of the endpoint's certificate, as PEM. Default: the public ones."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            pathStyle:
                              description: "Name the bucket in the path, not in the host name. Default: true if there is an endpoint."
                              type: boolean
                            serverSideEncryption:
                              description: Have the server encrypt what it keeps.
                              type: string
                              enum:
                                - AES256
                                - aws:kms
                            kmsKeyId:
                              description: "The key for aws:kms. Default: the server's own."
                              type: string
                              pattern: ^[^\p{Cc}]*$
                      x-kubernetes-validations:
                        - rule: has(self.path) != has(self.s3)
                          message: must have exactly one of path and s3
                    compression:
                      description: "How new snapshots are compressed. Default: none."
                      type: string
                      enum:
                        - gzip
                        - none
                    encryption:
                      description: Encrypt new snapshots with age before they leave the worker.
                      type: object
                      properties:
                        identity:
                          type: object
                          description: Private keys from age-keygen. Each of them opens every new backup.
                          required:
                            - secretRef
                          properties:
                            secretRef:
                              description: A Kubernetes Secret in the resource's namespace.
                              type: object
                              required:
                                - name
                                - key
                              properties:
                                name:
                                  type: string
                                  description: The Secret's name.
                                  pattern: ^[^\p{Cc}]*$
                                key:
                                  type: string
                                  description: The key within it.
                                  pattern: ^[^\p{Cc}]*$
                        recipients:
                          description: Public keys to encrypt to as well. With these alone, the worker cannot read its backups.
                          minItems: 1
                          type: array
                          items:
                            type: string
                            pattern: ^age1[a-z0-9]{58,}$
                    schedule:
                      description: "When to take a snapshot: a cron line, @daily or @every 6h. `apply` sets it."
                      type: string
                    timeZone:
                      description: The zone of the schedules, and of retention's days, such as Europe/Berlin. The default is UTC.
                      type: string
                      default: UTC
                    keep:
                      description: Which snapshots a prune keeps. Without it, none is ever pruned.
                      type: object
                      properties:
                        last:
                          description: Keeps this many of the newest snapshots.
                          type: integer
                          minimum: 0
                        hourly:
                          description: Keeps the newest snapshot of each of the last so many hours that have one.
                          type: integer
                          minimum: 0
                        daily:
                          description: The same for days.
                          type: integer
                          minimum: 0
                        weekly:
                          description: The same for weeks, which begin on Monday.
                          type: integer
                          minimum: 0
                        monthly:
                          description: The same for months.
                          type: integer
                          minimum: 0
                    drill:
                      description: Proves snapshots by restoring them into a scratch etcd.
                      type: object
                      properties:
                        schedule:
                          description: When to drill the newest snapshot, as in backup.schedule.
                          type: string
                    include:
                      description: More files and folders on the servers, which an encrypted backup keeps and `restore --map` writes.
                      type: array
                      items:
                        type: string
                        pattern: ^\/[^\p{Cc}]*$
                    authorityKeys:
                      description: Keys of the cluster's certificate authorities that no host has. An encrypted backup keeps them.
                      type: array
                      items:
                        type: object
                        required:
                          - secretRef
                        properties:
                          secretRef:
                            description: A Kubernetes Secret in the resource's namespace.
                            type: object
                            required:
                              - name
                              - key
                            properties:
                              name:
                                type: string
                                description: The Secret's name.
                                pattern: ^[^\p{Cc}]*$
                              key:
                                type: string
                                description: The key within it.
                                pattern: ^[^\p{Cc}]*$
                alerts:
                  description: Who is told of failures, and of backups that succeed.
                  type: object
                  properties:
                    webhook:
                      type: object
                      description: A URL that is sent a JSON POST for each failure and change of health.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    ping:
                      type: object
                      description: A URL that is sent a GET after each backup that succeeds.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    drillPing:
                      type: object
                      description: A URL that is sent a GET after each drill that passes.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                setAside:
                  description: Retention of the data that restores set aside.
                  type: object
                  properties:
                    keep:
                      description: How many sets to keep on each host.
                      type: integer
                      minimum: 1
                    minAge:
                      description: A set younger than this is always kept.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                timeouts:
                  description: Deadlines for this cluster's operations.
                  type: object
                  properties:
                    approval:
                      description: How long a plan waits for approval.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    reconnect:
                      description: How long a host may stay out of reach.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    transfer:
                      description: How long copying a snapshot may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    step:
                      description: How long one step on a host may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    start:
                      description: How long etcd may take to start.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    drain:
                      description: How long the pods of a Node may take to leave it.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    preview:
                      description: How long a restore's plan may take to find what would change.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    heartbeat:
                      description: How long a worker may be silent before its work is retried.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                deletionPolicy:
                  description: With Delete, deleting the Kubernetes resource takes the cluster down, as `refloat delete` does.
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Retain
              x-kubernetes-validations:
                - rule: "has(self.distribution) ? has(oldSelf.distribution) && self.distribution == oldSelf.distribution : !has(oldSelf.distribution)"
                  message: distribution cannot be changed
                - rule: "has(self.etcdRef) ? has(oldSelf.etcdRef) && self.etcdRef == oldSelf.etcdRef : !has(oldSelf.etcdRef)"
                  message: etcdRef cannot be changed
                - rule: "has(self.stateDir) ? has(oldSelf.stateDir) && self.stateDir == oldSelf.stateDir : !has(oldSelf.stateDir)"
                  message: stateDir cannot be changed
                - rule: has(self.etcdRef) || !has(self.controlPlane.replicas) || self.controlPlane.replicas % 2 == 1
                  message: controlPlane.replicas must be odd where etcd runs on the control plane
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                hardwareCheck:
                  description: The last hardware check that was asked for by annotation.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                touched:
                  description: Some apply has got as far as changing something.
                  type: boolean
                appliedAt:
                  description: When an apply last succeeded. From then on it is never created again.
                  type: string
                  format: date-time
                health:
                  description: As `refloat status` would say.
                  type: string
                  enum:
                    - healthy
                    - degraded
                    - down
                    - unknown
                summary:
                  description: How the cluster stands.
                  type: string
                problems:
                  description: What the last look at the hosts and the store found.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                advice:
                  description: The least destructive fix comes first.
                  type: array
                  items:
                    type: string
                clusterId:
                  description: Refloat's id for the cluster, which outlives restores.
                  type: string
                members:
                  description: The servers.
                  type: array
                  items:
                    type: object
                    required:
                      - host
                      - healthy
                    properties:
                      host:
                        type: string
                        description: The Host.
                      healthy:
                        type: boolean
                        description: Its etcd is in touch with the quorum, and its API server serves.
                      id:
                        description: etcd's id for the member, in decimal.
                        type: string
                      leader:
                        description: It leads etcd.
                        type: boolean
                      etcdVersion:
                        description: The etcd that it runs.
                        type: string
                      kubernetesVersion:
                        description: The Kubernetes that it runs.
                        type: string
                replicas:
                  description: How many servers there are.
                  type: integer
                readyReplicas:
                  description: How many of them are healthy.
                  type: integer
                newestSnapshotAt:
                  description: When the newest snapshot that can be restored was taken.
                  type: string
                  format: date-time
                restoredBy:
                  description: The last restore or undo of the whole cluster.
                  type: string
                observedAfter:
                  description: These findings are newer than any operation that had ended by this time.
                  type: string
                  format: date-time
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostedclusters.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: HostedCluster
    plural: hostedclusters
    singular: hostedcluster
    shortNames:
      - rfhc
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Endpoint
          type: string
          jsonPath: .status.endpoint
        - name: Snapshot
          type: date
          jsonPath: .status.newestSnapshotAt
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A Kubernetes control plane, as pods in the management cluster.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: A Kubernetes control plane, as pods in the management cluster.
            metadata:
              type: object
            spec:
              type: object
              required:
                - version
              description: What it runs, and how to look after it.
              properties:
                hardware:
                  description: Thresholds of the hardware checks, and which to skip.
                  type: object
                  properties:
                    servers:
                      description: What a host of the control plane, or of etcd, must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    workers:
                      description: What a worker must have.
                      type: object
                      properties:
                        cpus:
                          description: The fewest processors.
                          type: integer
                          minimum: 1
                        memoryMiB:
                          description: The least memory, as the kernel counts it.
                          type: integer
                          minimum: 1
                        freeGiB:
                          description: The least free space where the data goes.
                          type: number
                          minimum: 0
                    maxClockSkew:
                      description: "How far a host's clock may be from the others'. Default: 1s."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    maxFdatasync:
                      description: "The slowest that 99% of syncs to etcd's disk may be. Default: 10ms."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    skip:
                      description: Checks to leave out, by name.
                      type: array
                      items:
                        type: string
                        enum:
                          - list
                          - capacity
                          - endpoint
                          - networks
                          - artifacts
                          - bmc
                          - cpu
                          - memory
                          - space
                          - disk
                          - mac
                          - os
                          - modules
                          - cgroups
                          - swap
                          - ports
                          - clock
                          - machineId
                          - peers
                          - fdatasync
                stateDir:
                  description: The folder for Refloat's own records on each host.
                  type: string
                  pattern: ^\/[^\p{Cc}]*$
                backup:
                  description: The cluster's snapshots.
                  type: object
                  required:
                    - store
                  properties:
                    store:
                      type: object
                      description: Where snapshots are kept.
                      properties:
                        path:
                          description: A folder on the worker, in the namespace's own.
                          type: string
                          pattern: ^[^\p{Cc}]*$
                        s3:
                          description: A bucket on AWS, or on another server that speaks S3.
                          type: object
                          required:
                            - bucket
                          properties:
                            bucket:
                              type: string
                              description: The bucket, which must exist.
                              pattern: ^[A-Za-z0-9][\w.-]{1,254}$
                            prefix:
                              description: A folder in the bucket. Each cluster gets a folder of its own below it.
                              type: string
                              pattern: ^[^\p{Cc}]*$
                            endpoint:
                              description: "The S3 server's URL. Default: AWS."
                              type: string
                              pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                            region:
                              description: "Default: $AWS_REGION, or us-east-1."
                              type: string
                              pattern: ^[A-Za-z0-9][A-Za-z0-9-]*$
                            accessKeyId:
                              type: object
                              description: "Default: the worker's usual AWS credentials."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            secretAccessKey:
                              type: object
                              description: The secret of accessKeyId.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            sessionToken:
                              type: object
                              description: For temporary keys.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            ca:
                              type: object
                              description: "The CA of the endpoint's certificate, as PEM. Default: the public ones."
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            pathStyle:
                              description: "Name the bucket in the path, not in the host name. Default: true if there is an endpoint."
                              type: boolean
                            serverSideEncryption:
                              description: Have the server encrypt what it keeps.
                              type: string
                              enum:
                                - AES256
                                - aws:kms
                            kmsKeyId:
                              description: "The key for aws:kms. Default: the server's own."
                              type: string
                              pattern: ^[^\p{Cc}]*$
                      x-kubernetes-validations:
                        - rule: has(self.path) != has(self.s3)
                          message: must have exactly one of path and s3
                    compression:
                      description: "How new snapshots are compressed. Default: none."
                      type: string
                      enum:
                        - gzip
                        - none
                    encryption:
                      description: Encrypt new snapshots with age before they leave the worker.
                      type: object
                      properties:
                        identity:
                          type: object
                          description: Private keys from age-keygen. Each of them opens every new backup.
                          required:
                            - secretRef
                          properties:
                            secretRef:
                              description: A Kubernetes Secret in the resource's namespace.
                              type: object
                              required:
                                - name
                                - key
                              properties:
                                name:
                                  type: string
                                  description: The Secret's name.
                                  pattern: ^[^\p{Cc}]*$
                                key:
                                  type: string
                                  description: The key within it.
                                  pattern: ^[^\p{Cc}]*$
                        recipients:
                          description: Public keys to encrypt to as well. With these alone, the worker cannot read its backups.
                          minItems: 1
                          type: array
                          items:
                            type: string
                            pattern: ^age1[a-z0-9]{58,}$
                    schedule:
                      description: "When to take a snapshot: a cron line, @daily or @every 6h. `apply` sets it."
                      type: string
                    timeZone:
                      description: The zone of the schedules, and of retention's days, such as Europe/Berlin. The default is UTC.
                      type: string
                      default: UTC
                    keep:
                      description: Which snapshots a prune keeps. Without it, none is ever pruned.
                      type: object
                      properties:
                        last:
                          description: Keeps this many of the newest snapshots.
                          type: integer
                          minimum: 0
                        hourly:
                          description: Keeps the newest snapshot of each of the last so many hours that have one.
                          type: integer
                          minimum: 0
                        daily:
                          description: The same for days.
                          type: integer
                          minimum: 0
                        weekly:
                          description: The same for weeks, which begin on Monday.
                          type: integer
                          minimum: 0
                        monthly:
                          description: The same for months.
                          type: integer
                          minimum: 0
                alerts:
                  description: Who is told of failures, and of backups that succeed.
                  type: object
                  properties:
                    webhook:
                      type: object
                      description: A URL that is sent a JSON POST for each failure and change of health.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    ping:
                      type: object
                      description: A URL that is sent a GET after each backup that succeeds.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    drillPing:
                      type: object
                      description: A URL that is sent a GET after each drill that passes.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                setAside:
                  description: Retention of the data that restores set aside.
                  type: object
                  properties:
                    keep:
                      description: How many sets to keep on each host.
                      type: integer
                      minimum: 1
                    minAge:
                      description: A set younger than this is always kept.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                timeouts:
                  description: Deadlines for this cluster's operations.
                  type: object
                  properties:
                    approval:
                      description: How long a plan waits for approval.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    reconnect:
                      description: How long a host may stay out of reach.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    transfer:
                      description: How long copying a snapshot may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    step:
                      description: How long one step on a host may take.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    start:
                      description: How long etcd may take to start.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    drain:
                      description: How long the pods of a Node may take to leave it.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    preview:
                      description: How long a restore's plan may take to find what would change.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    heartbeat:
                      description: How long a worker may be silent before its work is retried.
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                deletionPolicy:
                  description: "With Retain, deleting the resource leaves the control plane running. Default: Delete."
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Delete
                version:
                  type: string
                  description: The Kubernetes that it runs.
                  pattern: ^1\.[0-9]+\.[0-9]+$
                images:
                  description: Where container images come from.
                  type: object
                  properties:
                    repository:
                      description: A registry that mirrors Kubernetes' images.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    archives:
                      description: A folder on the worker with image archives, which every host imports.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    apiServer:
                      description: Replaces the version's kube-apiserver.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    controllerManager:
                      description: Replaces its kube-controller-manager.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    scheduler:
                      description: Replaces its kube-scheduler.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    etcd:
                      description: Replaces its etcd.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    kubeProxy:
                      description: Replaces its kube-proxy.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    coreDns:
                      description: Replaces its CoreDNS.
                      type: string
                      pattern: ^\w[\w./:@-]*$
                    pullSecrets:
                      description: Secrets of the namespace with which images are pulled.
                      type: array
                      items:
                        type: string
                        pattern: ^[^\p{Cc}]*$
                network:
                  description: The networks of the hosted cluster. They cannot be changed.
                  type: object
                  properties:
                    pods:
                      description: "The pods' addresses. Default: 10.244.0.0/16."
                      type: string
                      pattern: ^[0-9A-Fa-f:.]+\/[0-9]{1,3}(,[0-9A-Fa-f:.]+\/[0-9]{1,3})?$
                    services:
                      description: "The Services' addresses. Default: 10.96.0.0/12."
                      type: string
                      pattern: ^[0-9A-Fa-f:.]+\/[0-9]{1,3}(,[0-9A-Fa-f:.]+\/[0-9]{1,3})?$
                    dnsDomain:
                      description: "Default: cluster.local."
                      type: string
                      pattern: ^[a-z0-9-]+(\.[a-z0-9-]+)*$
                etcd:
                  description: Its own etcd, as a StatefulSet. The replicas and the storage cannot be changed.
                  type: object
                  properties:
                    replicas:
                      description: "How many pods. Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 9
                    resources:
                      description: Replaces each pod's default requests.
                      type: object
                      properties:
                        requests:
                          description: "What is reserved for it, such as { cpu: 250m }."
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    extraArgs:
                      description: More flags, by name, with no dashes before it.
                      type: object
                      additionalProperties:
                        type: string
                    storage:
                      description: Each member's volume.
                      type: object
                      properties:
                        size:
                          description: "Default: 8Gi."
                          type: string
                          pattern: ^[0-9]+[MGT]i?$
                        className:
                          description: "A StorageClass. Default: the management cluster's."
                          type: string
                etcdRef:
                  description: "In place of its own: an etcd that it shares with other hosted clusters."
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      description: An EtcdCluster in the same namespace.
                      pattern: ^[^\p{Cc}]*$
                apiServer:
                  description: The API server, and its Service.
                  type: object
                  properties:
                    replicas:
                      description: "How many pods. Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 9
                    resources:
                      description: Replaces each pod's default requests.
                      type: object
                      properties:
                        requests:
                          description: "What is reserved for it, such as { cpu: 250m }."
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    extraArgs:
                      description: More flags, by name, with no dashes before it.
                      type: object
                      additionalProperties:
                        type: string
                    service:
                      description: "How it is reached. Default: ClusterIP, which only the management cluster reaches."
                      type: string
                      enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                    nodePort:
                      description: "For NodePort. Default: any that is free."
                      type: integer
                      minimum: 1
                      maximum: 65535
                    address:
                      description: "Where clients and workers reach it. Default: the Service's, or for NodePort a management Node's."
                      type: string
                      pattern: ^([\p{L}\p{N}_][\p{L}\p{N}_.+-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(%[\w.-]+)?)$
                    certSANs:
                      description: More names and addresses for its certificate.
                      type: array
                      items:
                        type: string
                        pattern: ^([\p{L}\p{N}_][\p{L}\p{N}_.+-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(%[\w.-]+)?)$
                    serviceAnnotations:
                      description: For the Service, such as a load balancer's settings.
                      type: object
                      additionalProperties:
                        type: string
                controllerManager:
                  description: The controller manager.
                  type: object
                  properties:
                    replicas:
                      description: "How many pods. Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 9
                    resources:
                      description: Replaces each pod's default requests.
                      type: object
                      properties:
                        requests:
                          description: "What is reserved for it, such as { cpu: 250m }."
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    extraArgs:
                      description: More flags, by name, with no dashes before it.
                      type: object
                      additionalProperties:
                        type: string
                scheduler:
                  description: The scheduler.
                  type: object
                  properties:
                    replicas:
                      description: "How many pods. Default: 1."
                      type: integer
                      minimum: 1
                      maximum: 9
                    resources:
                      description: Replaces each pod's default requests.
                      type: object
                      properties:
                        requests:
                          description: "What is reserved for it, such as { cpu: 250m }."
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    extraArgs:
                      description: More flags, by name, with no dashes before it.
                      type: object
                      additionalProperties:
                        type: string
                placement:
                  description: Where the pods run.
                  type: object
                  properties:
                    nodeSelector:
                      description: The labels of the management Nodes that may run the pods.
                      type: object
                      additionalProperties:
                        type: string
                    tolerate:
                      description: The keys of taints that the pods tolerate.
                      type: array
                      items:
                        type: string
                        pattern: ^[^\p{Cc}]*$
                    spreadOver:
                      description: "Node labels over whose values each component's pods spread. Default: the zone and the host name."
                      type: array
                      items:
                        type: string
                        pattern: ^[^\p{Cc}]*$
                    strict:
                      description: "A pod that cannot be spread waits. Default: it runs anyway."
                      type: boolean
                addons:
                  description: What runs inside the hosted cluster from the start.
                  type: object
                  properties:
                    kubeProxy:
                      description: With false, kube-proxy is removed, or never installed.
                      type: boolean
                    coreDns:
                      description: The same for CoreDNS.
                      type: boolean
                certificates:
                  description: The control plane's certificates.
                  type: object
                  properties:
                    lifetime:
                      description: "Each is renewed when a third of it is left. Default: 365d."
                      type: string
                      pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                    replaceLostAuthority:
                      description: Make a new CA if its Secret is gone. Every worker must then join again.
                      type: boolean
                artifacts:
                  description: "Where kubeadm, the kubelet and containerd are. Default: their makers."
                  type: object
                  properties:
                    path:
                      description: A folder on the worker, in the namespace's own.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    url:
                      description: A folder on a web server, which the worker fetches from.
                      type: string
                      pattern: ^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$
                  x-kubernetes-validations:
                    - rule: has(self.path) != has(self.url)
                      message: must have exactly one of path and url
                containerd:
                  description: What a host that has no container runtime is given.
                  type: object
                  properties:
                    version:
                      description: "Default: 2.1.4."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                    runcVersion:
                      description: "Default: 1.3.0."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                    cniPluginsVersion:
                      description: "Default: 1.7.1."
                      type: string
                      pattern: ^[0-9]+\.[0-9]+\.[0-9]+$
                kubeadm:
                  description: Changes to kubeadm's configuration.
                  type: object
                  properties:
                    patches:
                      description: YAML documents, each merged into kubeadm's document of its kind.
                      type: array
                      items:
                        type: string
                    ignorePreflightErrors:
                      description: kubeadm's checks to pass over, by name.
                      type: array
                      items:
                        type: string
                        pattern: ^[^\p{Cc}]*$
                workers:
                  description: Groups of Hosts that join it as workers.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - hostSelector
                    properties:
                      name:
                        type: string
                        description: The group's name.
                        pattern: ^[^\p{Cc}]*$
                      hostSelector:
                        type: object
                        required:
                          - matchLabels
                        description: The Hosts in the group.
                        properties:
                          matchLabels:
                            type: object
                            description: A Host must have all of these labels.
                            additionalProperties:
                              type: string
                      replicas:
                        description: "How many workers to keep. Default: every selected Host."
                        type: integer
                        minimum: 0
                      labels:
                        description: Labels for the group's Nodes.
                        type: object
                        additionalProperties:
                          type: string
                      taints:
                        description: Taints for them. For the control plane, these replace kubeadm's own.
                        type: array
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              description: The taint's key.
                              pattern: ^[^\p{Cc}]*$
                            value:
                              description: Its value.
                              type: string
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What it does to pods that do not tolerate it.
                      files:
                        description: More files for the group's hosts, written before they join.
                        type: array
                        items:
                          type: object
                          required:
                            - path
                          properties:
                            path:
                              type: string
                              description: Where it goes on each host.
                              pattern: ^\/[^\p{Cc}]*$
                            content:
                              description: Its text, which must hold no secret.
                              type: string
                            from:
                              type: object
                              description: Or a reference to its text.
                              required:
                                - secretRef
                              properties:
                                secretRef:
                                  description: A Kubernetes Secret in the resource's namespace.
                                  type: object
                                  required:
                                    - name
                                    - key
                                  properties:
                                    name:
                                      type: string
                                      description: The Secret's name.
                                      pattern: ^[^\p{Cc}]*$
                                    key:
                                      type: string
                                      description: The key within it.
                                      pattern: ^[^\p{Cc}]*$
                            mode:
                              description: "Default: 0644 for content, and 0600 for a reference."
                              type: string
                              pattern: ^0?[0-7]{3}$
                      maxUnavailable:
                        description: "How many are upgraded in place at once. Default: 1, or 0 with maxSurge."
                        type: integer
                        minimum: 0
                      maxSurge:
                        description: "How many spare hosts an upgrade moves workers onto at once. Default: 0."
                        type: integer
                        minimum: 0
              x-kubernetes-validations:
                - rule: "has(self.etcdRef) ? has(oldSelf.etcdRef) && self.etcdRef == oldSelf.etcdRef : !has(oldSelf.etcdRef)"
                  message: etcdRef cannot be changed
                - rule: "has(self.stateDir) ? has(oldSelf.stateDir) && self.stateDir == oldSelf.stateDir : !has(oldSelf.stateDir)"
                  message: stateDir cannot be changed
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                hardwareCheck:
                  description: The last hardware check that was asked for by annotation.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                touched:
                  description: Some apply has got as far as changing something.
                  type: boolean
                appliedAt:
                  description: When an apply last succeeded. From then on it is never created again.
                  type: string
                  format: date-time
                health:
                  description: As `refloat status` would say.
                  type: string
                  enum:
                    - healthy
                    - degraded
                    - down
                    - unknown
                summary:
                  description: How the cluster stands.
                  type: string
                problems:
                  description: What the last look at the hosts and the store found.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                advice:
                  description: The least destructive fix comes first.
                  type: array
                  items:
                    type: string
                clusterId:
                  description: Refloat's id for the cluster, which outlives restores.
                  type: string
                newestSnapshotAt:
                  description: When the newest snapshot that can be restored was taken.
                  type: string
                  format: date-time
                endpoint:
                  description: Where the API of a hosted cluster is reached.
                  type: string
                version:
                  description: The Kubernetes that its whole control plane has reached.
                  type: string
                components:
                  description: The programs of a hosted control plane.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - replicas
                      - readyReplicas
                      - image
                    properties:
                      name:
                        type: string
                        description: The program.
                      replicas:
                        type: integer
                        description: How many pods it should have.
                      readyReplicas:
                        type: integer
                        description: How many are ready.
                      image:
                        type: string
                        description: What they run.
                drift:
                  description: Its objects that are not as the spec says, or are due for renewal.
                  type: array
                  items:
                    type: string
                restoredBy:
                  description: The last restore or undo of the whole cluster.
                  type: string
                observedAfter:
                  description: These findings are newer than any operation that had ended by this time.
                  type: string
                  format: date-time
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterplugins.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: ClusterPlugin
    plural: clusterplugins
    singular: clusterplugin
    shortNames:
      - rfp
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterRef.name
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: An add-on in one cluster.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: An add-on in one cluster.
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterRef
              description: What to install, and where.
              properties:
                clusterRef:
                  type: object
                  required:
                    - kind
                    - name
                  description: The cluster.
                  properties:
                    kind:
                      type: string
                      enum:
                        - Cluster
                        - HostedCluster
                      description: The cluster's kind.
                    name:
                      type: string
                      description: Its name, in the same file or namespace.
                      pattern: ^[^\p{Cc}]*$
                manifests:
                  description: Kubernetes objects as YAML, which must hold no secret.
                  type: string
                manifestsFrom:
                  description: References to more of them.
                  minItems: 1
                  type: array
                  items:
                    type: object
                    required:
                      - secretRef
                    properties:
                      secretRef:
                        description: A Kubernetes Secret in the resource's namespace.
                        type: object
                        required:
                          - name
                          - key
                        properties:
                          name:
                            type: string
                            description: The Secret's name.
                            pattern: ^[^\p{Cc}]*$
                          key:
                            type: string
                            description: The key within it.
                            pattern: ^[^\p{Cc}]*$
                helm:
                  description: Or a Helm chart.
                  type: object
                  properties:
                    chart:
                      description: An oci:// or https:// URL, a name in `repo`, or in a file a chart's path.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    repo:
                      description: The URL of the chart's repository.
                      type: string
                      pattern: ^https?:\/\/\S+$
                    archive:
                      type: object
                      description: "In place of chart: a packaged chart."
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    version:
                      description: The chart's version.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    name:
                      description: "The name of the release. Default: the plugin's."
                      type: string
                      maxLength: 53
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    namespace:
                      description: "Its namespace, which is created. Default: default."
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    values:
                      description: Its values, as YAML that holds no secret.
                      type: string
                    valuesFrom:
                      type: object
                      description: More values, which outrank those.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    image:
                      description: "For a resource, the image of the Job that runs helm. Default: alpine/helm:3.19.0."
                      type: string
                      pattern: ^\w[\w./:@-]*$
                  x-kubernetes-validations:
                    - rule: "has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)"
                      message: name cannot be changed
                    - rule: "has(self.__namespace__) ? has(oldSelf.__namespace__) && self.__namespace__ == oldSelf.__namespace__ : !has(oldSelf.__namespace__)"
                      message: namespace cannot be changed
                install:
                  description: Or a Job that installs it. It runs again whenever the spec changes.
                  type: object
                  required:
                    - containers
                  properties:
                    containers:
                      minItems: 1
                      type: array
                      description: They run together, and all must succeed.
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                    initContainers:
                      description: They run first, one by one. /tmp is shared by all.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                uninstall:
                  description: The Job that undoes `install`.
                  type: object
                  required:
                    - containers
                  properties:
                    containers:
                      minItems: 1
                      type: array
                      description: They run together, and all must succeed.
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                    initContainers:
                      description: They run first, one by one. /tmp is shared by all.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                pullSecrets:
                  description: Secrets of the namespace with which images are pulled.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                dependsOn:
                  description: Plugins that must be installed in the same cluster first.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                timeout:
                  description: "How long one install or uninstall may take. Default: 10m."
                  type: string
                  pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                deletionPolicy:
                  description: "With Retain, nothing is uninstalled. Default: Delete."
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Delete
              x-kubernetes-validations:
                - rule: "has(self.clusterRef) ? has(oldSelf.clusterRef) && self.clusterRef == oldSelf.clusterRef : !has(oldSelf.clusterRef)"
                  message: clusterRef cannot be changed
                - rule: has(self.helm) == has(oldSelf.helm) && has(self.install) == has(oldSelf.install)
                  message: "helm and install cannot be added or removed, since the old would never be uninstalled: create another plugin"
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                clusters:
                  description: Each cluster that it is meant for, or is still in.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - state
                    properties:
                      name:
                        type: string
                        description: The cluster.
                      uid:
                        description: Its uid, since a cluster that is created again has none of its plugins.
                        type: string
                      state:
                        type: string
                        enum:
                          - Installed
                          - Pending
                          - Waiting
                          - Failed
                        description: How the plugin stands there.
                      message:
                        description: What it waits for.
                        type: string
                      revision:
                        description: A digest of what is installed.
                        type: string
                      touched:
                        description: An install has run there, so an uninstall will.
                        type: boolean
                installed:
                  description: In how many of them it is installed, as in 2/3.
                  type: string
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multiclusterplugins.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: MultiClusterPlugin
    plural: multiclusterplugins
    singular: multiclusterplugin
    shortNames:
      - rfmp
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Installed
          type: string
          jsonPath: .status.installed
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: An add-on in many clusters.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: An add-on in many clusters.
            metadata:
              type: object
            spec:
              type: object
              description: What to install, and where.
              properties:
                clusters:
                  description: Clusters and HostedClusters by name. They need not exist yet.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                clusterSelector:
                  description: And those with these labels.
                  type: object
                  required:
                    - matchLabels
                  properties:
                    matchLabels:
                      type: object
                      description: A cluster must have all of these labels.
                      additionalProperties:
                        type: string
                mode:
                  description: "With Together, one Job sees every cluster's kubeconfig. Default: Each."
                  type: string
                  enum:
                    - Each
                    - Together
                batchSize:
                  description: "For Each: how many clusters at once. Default: 1."
                  type: integer
                  minimum: 1
                  maximum: 20
                manifests:
                  description: Kubernetes objects as YAML, which must hold no secret.
                  type: string
                manifestsFrom:
                  description: References to more of them.
                  minItems: 1
                  type: array
                  items:
                    type: object
                    required:
                      - secretRef
                    properties:
                      secretRef:
                        description: A Kubernetes Secret in the resource's namespace.
                        type: object
                        required:
                          - name
                          - key
                        properties:
                          name:
                            type: string
                            description: The Secret's name.
                            pattern: ^[^\p{Cc}]*$
                          key:
                            type: string
                            description: The key within it.
                            pattern: ^[^\p{Cc}]*$
                helm:
                  description: Or a Helm chart.
                  type: object
                  properties:
                    chart:
                      description: An oci:// or https:// URL, a name in `repo`, or in a file a chart's path.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    repo:
                      description: The URL of the chart's repository.
                      type: string
                      pattern: ^https?:\/\/\S+$
                    archive:
                      type: object
                      description: "In place of chart: a packaged chart."
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    version:
                      description: The chart's version.
                      type: string
                      pattern: ^[^\p{Cc}]*$
                    name:
                      description: "The name of the release. Default: the plugin's."
                      type: string
                      maxLength: 53
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    namespace:
                      description: "Its namespace, which is created. Default: default."
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    values:
                      description: Its values, as YAML that holds no secret.
                      type: string
                    valuesFrom:
                      type: object
                      description: More values, which outrank those.
                      required:
                        - secretRef
                      properties:
                        secretRef:
                          description: A Kubernetes Secret in the resource's namespace.
                          type: object
                          required:
                            - name
                            - key
                          properties:
                            name:
                              type: string
                              description: The Secret's name.
                              pattern: ^[^\p{Cc}]*$
                            key:
                              type: string
                              description: The key within it.
                              pattern: ^[^\p{Cc}]*$
                    image:
                      description: "For a resource, the image of the Job that runs helm. Default: alpine/helm:3.19.0."
                      type: string
                      pattern: ^\w[\w./:@-]*$
                  x-kubernetes-validations:
                    - rule: "has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)"
                      message: name cannot be changed
                    - rule: "has(self.__namespace__) ? has(oldSelf.__namespace__) && self.__namespace__ == oldSelf.__namespace__ : !has(oldSelf.__namespace__)"
                      message: namespace cannot be changed
                install:
                  description: Or a Job that installs it. It runs again whenever the spec changes.
                  type: object
                  required:
                    - containers
                  properties:
                    containers:
                      minItems: 1
                      type: array
                      description: They run together, and all must succeed.
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                    initContainers:
                      description: They run first, one by one. /tmp is shared by all.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                uninstall:
                  description: The Job that undoes `install`.
                  type: object
                  required:
                    - containers
                  properties:
                    containers:
                      minItems: 1
                      type: array
                      description: They run together, and all must succeed.
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                    initContainers:
                      description: They run first, one by one. /tmp is shared by all.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - image
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: The container's name.
                            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          image:
                            type: string
                            description: Its image.
                            pattern: ^\w[\w./:@-]*$
                          command:
                            description: Replaces the image's entry point.
                            type: array
                            items:
                              type: string
                          args:
                            description: Its arguments.
                            type: array
                            items:
                              type: string
                          workingDir:
                            description: The folder that it starts in.
                            type: string
                            pattern: ^[^\p{Cc}]*$
                          env:
                            description: Its variables.
                            type: array
                            items:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                value:
                                  description: Its text, which must hold no secret.
                                  type: string
                                from:
                                  type: object
                                  description: Or a reference to its text.
                                  required:
                                    - secretRef
                                  properties:
                                    secretRef:
                                      description: A Kubernetes Secret in the resource's namespace.
                                      type: object
                                      required:
                                        - name
                                        - key
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          pattern: ^[^\p{Cc}]*$
                                        key:
                                          type: string
                                          description: The key within it.
                                          pattern: ^[^\p{Cc}]*$
                          resources:
                            description: Its requests and limits.
                            type: object
                            properties:
                              requests:
                                description: "What is reserved for it, such as { cpu: 250m }."
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                              limits:
                                description: The most that it may use.
                                type: object
                                additionalProperties:
                                  x-kubernetes-int-or-string: true
                pullSecrets:
                  description: Secrets of the namespace with which images are pulled.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                dependsOn:
                  description: Plugins that must be installed in the same cluster first.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                timeout:
                  description: "How long one install or uninstall may take. Default: 10m."
                  type: string
                  pattern: ^([0-9]{1,6})(ms|s|m|h|d)$
                deletionPolicy:
                  description: "With Retain, nothing is uninstalled. Default: Delete."
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Delete
              x-kubernetes-validations:
                - rule: "has(self.mode) ? has(oldSelf.mode) && self.mode == oldSelf.mode : !has(oldSelf.mode)"
                  message: mode cannot be changed
                - rule: has(self.helm) == has(oldSelf.helm) && has(self.install) == has(oldSelf.install)
                  message: "helm and install cannot be added or removed, since the old would never be uninstalled: create another plugin"
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                clusters:
                  description: Each cluster that it is meant for, or is still in.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - state
                    properties:
                      name:
                        type: string
                        description: The cluster.
                      uid:
                        description: Its uid, since a cluster that is created again has none of its plugins.
                        type: string
                      state:
                        type: string
                        enum:
                          - Installed
                          - Pending
                          - Waiting
                          - Failed
                        description: How the plugin stands there.
                      message:
                        description: What it waits for.
                        type: string
                      revision:
                        description: A digest of what is installed.
                        type: string
                      touched:
                        description: An install has run there, so an uninstall will.
                        type: boolean
                installed:
                  description: In how many of them it is installed, as in 2/3.
                  type: string
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdsnapshots.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: EtcdSnapshot
    plural: etcdsnapshots
    singular: etcdsnapshot
    shortNames:
      - rfs
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterRef.name
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Taken
          type: date
          jsonPath: .status.stored.createdAt
        - name: Keys
          type: integer
          jsonPath: .status.stored.keyCount
        - name: Location
          type: string
          jsonPath: .status.stored.location
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: One snapshot of a cluster. Creating it takes one.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: One snapshot of a cluster. Creating it takes one.
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterRef
              description: Whose snapshot it is. In the store it gets the resource's name.
              properties:
                clusterRef:
                  type: object
                  required:
                    - kind
                    - name
                  description: The cluster.
                  properties:
                    kind:
                      type: string
                      enum:
                        - EtcdCluster
                        - Cluster
                        - HostedCluster
                      description: The cluster's kind.
                    name:
                      type: string
                      description: Its name, in the same namespace.
                      pattern: ^[^\p{Cc}]*$
                existing:
                  description: "Take none, and stand for this one: its name in the store, or where RKE2 or k3s keeps it."
                  type: string
                  pattern: ^[^\p{Cc}]*$
                deletionPolicy:
                  description: With Delete, deleting the resource deletes the snapshot from the store.
                  type: string
                  enum:
                    - Retain
                    - Delete
                  default: Retain
              x-kubernetes-validations:
                - rule: "has(self.clusterRef) ? has(oldSelf.clusterRef) && self.clusterRef == oldSelf.clusterRef : !has(oldSelf.clusterRef)"
                  message: clusterRef cannot be changed
                - rule: "has(self.existing) ? has(oldSelf.existing) && self.existing == oldSelf.existing : !has(oldSelf.existing)"
                  message: existing cannot be changed
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
                stored:
                  description: The snapshot, as it was last listed.
                  type: object
                  required:
                    - name
                    - location
                    - createdAt
                  properties:
                    name:
                      type: string
                      description: As `refloat restore --snapshot` takes it.
                    location:
                      type: string
                      description: Its path or URL.
                    createdAt:
                      type: string
                      format: date-time
                      description: When it was taken.
                    size:
                      description: Its size in bytes, as it is kept.
                      type: integer
                    revision:
                      description: etcd's revision in it.
                      type: string
                    keyCount:
                      description: How many keys it holds.
                      type: integer
                    encrypted:
                      description: It is encrypted with age.
                      type: boolean
                    provenAt:
                      description: When it last passed a drill.
                      type: string
                      format: date-time
                unusable:
                  description: "Why the snapshot cannot be restored: it is gone, or damaged."
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
              default:
                observedGeneration: -1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdrestores.refloat.dev
spec:
  group: refloat.dev
  scope: Namespaced
  names:
    kind: EtcdRestore
    plural: etcdrestores
    singular: etcdrestore
    shortNames:
      - rfr
    categories:
      - refloat
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.clusterRef.name
        - name: Source
          type: string
          jsonPath: .spec.snapshot
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Operation
          type: string
          jsonPath: .status.operation.id
        - name: Step
          type: string
          jsonPath: .status.operation.step
          priority: 1
        - name: Workflow
          type: string
          jsonPath: .status.operation.workflowId
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: One restore of a cluster's data. It never runs twice.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: metadata.name must have at most 63 characters
          properties:
            apiVersion:
              type: string
              description: The version of this format.
            kind:
              type: string
              description: One restore of a cluster's data. It never runs twice.
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterRef
              description: What to restore. It cannot be changed.
              properties:
                clusterRef:
                  type: object
                  required:
                    - kind
                    - name
                  description: The cluster.
                  properties:
                    kind:
                      type: string
                      enum:
                        - EtcdCluster
                        - Cluster
                        - HostedCluster
                      description: The cluster's kind.
                    name:
                      type: string
                      description: Its name, in the same namespace.
                      pattern: ^[^\p{Cc}]*$
                snapshot:
                  description: An EtcdSnapshot, a name in the store, `latest`, HOST:/PATH or s3://BUCKET/KEY.
                  type: string
                  pattern: ^[^\p{Cc}]*$
                fromMember:
                  description: "In place of a snapshot: the Host whose member's own data is restored."
                  type: string
                  pattern: ^[^\p{Cc}]*$
                only:
                  description: Bring back only what matches every field here and is missing, with no outage.
                  type: object
                  properties:
                    namespace:
                      description: These namespaces, and what is in them.
                      minItems: 1
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    kind:
                      description: These kinds, as kubectl names them.
                      minItems: 1
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    name:
                      description: Objects with these names.
                      minItems: 1
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    prefix:
                      description: Keys in etcd that begin with one of these.
                      minItems: 1
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                  nullable: true
                overwrite:
                  description: "With `only`: also put back what exists and has changed."
                  type: boolean
                confirm:
                  description: Approves the plan beforehand. Without it, the restore waits for approval.
                  type: object
                  required:
                    - cluster
                    - notAfter
                  properties:
                    cluster:
                      type: string
                      description: The cluster's name, once more.
                      pattern: ^[^\p{Cc}]*$
                    notAfter:
                      type: string
                      format: date-time
                      description: When it lapses. It counts only if that is within a day of when the resource is created.
                without:
                  description: Hosts to leave out.
                  type: array
                  items:
                    type: string
                    pattern: ^[^\p{Cc}]*$
                fenced:
                  description: States that the hosts in `without` can serve no client.
                  type: boolean
                takeOver:
                  description: Take the hosts from an operation that cannot be checked.
                  type: boolean
                allowOtherCluster:
                  description: Accept a snapshot of another cluster.
                  type: boolean
                allowOlderVersion:
                  description: "kubeadm: accept data of the minor version before."
                  type: boolean
                removeStaleNodes:
                  description: Delete the restored Nodes that are on no Host.
                  type: boolean
                killWorkerPods:
                  description: "RKE2 and k3s: kill the agents' pods too."
                  type: boolean
                token:
                  type: object
                  description: "RKE2 and k3s: the server token of the snapshot's time."
                  required:
                    - secretRef
                  properties:
                    secretRef:
                      description: A Kubernetes Secret in the resource's namespace.
                      type: object
                      required:
                        - name
                        - key
                      properties:
                        name:
                          type: string
                          description: The Secret's name.
                          pattern: ^[^\p{Cc}]*$
                        key:
                          type: string
                          description: The key within it.
                          pattern: ^[^\p{Cc}]*$
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: "cannot be changed: create another EtcdRestore"
                - rule: has(self.snapshot) != has(self.fromMember)
                  message: must have exactly one of snapshot and fromMember
                - rule: self == self
                  message: "only is empty: say what to restore, or remove it to restore everything"
                - rule: "!has(self.only) || has(self.snapshot)"
                  message: only needs a snapshot
                - rule: "!has(self.overwrite) || has(self.only)"
                  message: overwrite goes with only
                - rule: "!has(self.confirm) || self.confirm.cluster == self.clusterRef.name"
                  message: confirm.cluster must be the name in clusterRef
            status:
              type: object
              description: How it stands.
              properties:
                observedGeneration:
                  description: The generation that the controller last acted on.
                  type: integer
                conditions:
                  description: Ready, and what it rests on.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What it is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word. For a failure, its error code in CamelCase.
                      message:
                        type: string
                        description: Why, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The generation that it was judged for.
                        type: integer
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                findings:
                  description: What is wrong with the resource, or missing for it.
                  type: array
                  items:
                    type: object
                    required:
                      - code
                      - message
                      - remedy
                    properties:
                      code:
                        type: string
                        description: A stable error code.
                      host:
                        description: The Host that it is about.
                        type: string
                      message:
                        type: string
                        description: What was found.
                      remedy:
                        type: string
                        description: What to do.
                      log:
                        description: The last log lines of what failed.
                        type: array
                        items:
                          type: string
                operation:
                  description: The operation that runs, or the last that did.
                  type: object
                  required:
                    - kind
                    - workflowId
                    - runId
                    - inputs
                    - attempt
                    - startedAt
                  properties:
                    kind:
                      type: string
                      description: The workflow's name.
                    id:
                      description: The operation's id, as `refloat ops` takes it.
                      type: string
                    workflowId:
                      type: string
                      description: Temporal's id of the workflow.
                    runId:
                      type: string
                      description: Temporal's id of the run.
                    url:
                      description: The run in Temporal's UI.
                      type: string
                    inputs:
                      type: string
                      description: A digest of the resources that it was started with.
                    attempt:
                      type: integer
                      description: How many runs these inputs have had.
                    startedAt:
                      type: string
                      format: date-time
                      description: When it was started.
                    phase:
                      description: The phase that it is in.
                      type: string
                    step:
                      description: The step that it is at.
                      type: string
                    waitingFor:
                      description: "`approval` or `resume`."
                      type: string
                    paused:
                      description: It has been asked to pause.
                      type: boolean
                    plan:
                      description: What a restore will do.
                      type: object
                      required:
                        - title
                        - facts
                        - hosts
                        - warnings
                      properties:
                        title:
                          type: string
                          description: What would be done.
                        facts:
                          type: array
                          description: What the decision rests on.
                          items:
                            type: object
                            required:
                              - label
                              - value
                            properties:
                              label:
                                type: string
                                description: The subject.
                              value:
                                type: string
                                description: What is so.
                        hosts:
                          type: array
                          description: What is done on each host.
                          items:
                            type: object
                            required:
                              - host
                              - steps
                            properties:
                              host:
                                type: string
                                description: A Host.
                              steps:
                                type: array
                                description: Its steps.
                                items:
                                  type: string
                        warnings:
                          type: array
                          description: What to weigh before approving.
                          items:
                            type: string
                    warnings:
                      description: Those of any other operation's plan, such as a Host passed over.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outcome:
                      description: "`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person."
                      type: string
                    code:
                      description: "`OK`, or the code of the first finding."
                      type: string
                    summary:
                      description: What happened.
                      type: string
                    findings:
                      description: What went wrong.
                      type: array
                      items:
                        type: object
                        required:
                          - code
                          - message
                          - remedy
                        properties:
                          code:
                            type: string
                            description: A stable error code.
                          host:
                            description: The Host that it is about.
                            type: string
                          message:
                            type: string
                            description: What was found.
                          remedy:
                            type: string
                            description: What to do.
                          log:
                            description: The last log lines of what failed.
                            type: array
                            items:
                              type: string
                    next:
                      description: What you may want to do now.
                      type: array
                      items:
                        type: string
                    clusters:
                      description: The clusters that a plugin's run reached.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - state
                        properties:
                          name:
                            type: string
                            description: The cluster.
                          state:
                            type: string
                            enum:
                              - Installed
                              - Uninstalled
                              - Failed
                            description: How it went.
                          revision:
                            description: A digest of what was to be installed.
                            type: string
              default:
                observedGeneration: -1
