# What is known of the operators that manage PodDisruptionBudgets. It is from their source and documentation: none was run.
#
#   groups, kinds  An owner of the PDB or of its pods is in one of the groups. Older snapshots have only the owner's kind.
#   podLabels      For an operator that sets no owner. Its PDB is then a blocker, and only the advice is used.
#   deployment     The labels of the operator's own pods. If it is found and none is available, nothing will react.
#   standbyLabel   The operator needs another ready pod with the same value of this label.
#   webhook        The operator needs a webhook on evictions whose name has this.
#   lacking        What to say and advise if it has no such standby or webhook.

- name: CloudNativePG
  groups: [postgresql.cnpg.io, postgresql.k8s.enterprisedb.io]
  kinds: [Cluster]
  deployment: {app.kubernetes.io/name: cloudnative-pg}
  reaction: switches over to another instance when the primary's node is cordoned
  advice: Check that a replica is in sync, with kubectl cnpg status. Clients lose their connections during the switchover.
  standbyLabel: cnpg.io/cluster
  lacking:
    problem: has no ready instance to switch over to
    advice: "Set instances to 2 or more in its Cluster resource, or set enablePDB: false there and accept the downtime."

- name: Longhorn
  groups: [longhorn.io]
  kinds: [InstanceManager]
  reaction: deletes a node's PodDisruptionBudget when the node is cordoned, unless it holds the last healthy replica of a volume
  advice: >-
    Check in Longhorn that every volume is healthy and has replicas on two nodes or more.
    Each replica is on a node's own disk, and must be rebuilt before the next node goes.

- name: Strimzi
  groups: [strimzi.io]
  kinds: [Kafka, KafkaConnect, StrimziPodSet]
  deployment: {name: strimzi-cluster-operator}
  reaction: rolls the pod itself when its Drain Cleaner sees the eviction
  advice: Check that the Drain Cleaner runs, and that no partition is under-replicated.
  webhook: drain-cleaner
  lacking:
    problem: has no Drain Cleaner installed, which is what makes it roll a pod
    advice: Install the Drain Cleaner, or set template.podDisruptionBudget.maxUnavailable to 1 in the Kafka resource.

- name: KubeVirt
  groups: [kubevirt.io]
  kinds: [VirtualMachineInstance]
  deployment: {kubevirt.io: virt-controller}
  reaction: starts a live migration on the eviction, unless the VM cannot migrate
  advice: Check that each VirtualMachineInstance has the condition LiveMigratable. Stop those that do not, before the upgrade.

- name: Rook
  groups: [ceph.rook.io]
  kinds: [CephCluster]
  deployment: {app: rook-ceph-operator}
  reaction: exchanges its PodDisruptionBudgets as Ceph heals, unless its data is on the nodes' own disks
  advice: Check that ceph status is HEALTH_OK, and that the monitors and OSDs use PersistentVolumeClaims.

- name: Zalando's Postgres operator
  podLabels: {application: spilo}
  advice: >-
    Switch over with patronictl each time the leader's node is cordoned. Or set enable_pod_disruption_budget to false in the
    operator's configuration for the upgrade: the operator undoes an edit of the PodDisruptionBudget itself.
