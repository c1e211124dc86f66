package api

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Machine is Cluster API's Machine.
type Machine struct {
	Header
	Spec struct {
		ClusterName      string           `json:"clusterName,omitempty"`
		Version          string           `json:"version,omitempty"`
		ProviderID       string           `json:"providerID,omitempty"`
		NodeDrainTimeout *metav1.Duration `json:"nodeDrainTimeout,omitzero"` // before v1beta2
		Deletion         struct {
			NodeDrainTimeoutSeconds int32 `json:"nodeDrainTimeoutSeconds,omitzero"`
		} `json:"deletion,omitzero"`
	} `json:"spec"`
	Status struct {
		TwoGenerations
		Phase              string    `json:"phase,omitempty"`
		NodeRef            Name      `json:"nodeRef,omitzero"`
		CertificatesExpiry time.Time `json:"certificatesExpiryDate,omitzero"`
		Deletion           struct {
			DrainStart time.Time `json:"nodeDrainStartTime,omitzero"`
		} `json:"deletion,omitzero"`
	} `json:"status,omitzero"`
}

// A fleet has ten thousand Machines, so only conditions with news are kept.
func (m *Machine) trim() {
	m.Status.merge(func(c Condition) bool {
		switch c.Type {
		case clusterv1.DeletingCondition, clusterv1.PausedCondition, clusterv1.MachineUpdatingCondition:
			return c.Status == True
		}
		return c.Status != True
	})
	m.Owners = nil
}

// Rollout is the status that a KubeadmControlPlane and a MachineDeployment share.
type Rollout struct {
	TwoGenerations
	ObservedGeneration int64  `json:"observedGeneration,omitzero"`
	Replicas           *int32 `json:"replicas,omitzero"`
	UpdatedReplicas    *int32 `json:"updatedReplicas,omitzero"` // before v1beta2
	UpToDateReplicas   *int32 `json:"upToDateReplicas,omitzero"`
}

var rolloutConditionsRead = ofType(clusterv1.RollingOutCondition, "MachinesSpecUpToDate", clusterv1.ScalingUpCondition, "Resized")

// MachineDeployment is Cluster API's MachineDeployment.
type MachineDeployment struct {
	Header
	Spec struct {
		ClusterName string `json:"clusterName,omitempty"`
		Replicas    *int32 `json:"replicas,omitzero"`
	} `json:"spec"`
	Status Rollout `json:"status,omitzero"`
}

func (d *MachineDeployment) trim() {
	d.Status.merge(rolloutConditionsRead)
}

// DrainRule is a MachineDrainRule, whose spec is the same in both its versions.
type DrainRule struct {
	Header
	Spec clusterv1.MachineDrainRuleSpec `json:"spec"`
}

// MachineTemplate is the metadata of a VSphereMachineTemplate or WCPMachineTemplate.
type MachineTemplate struct{ Header }

// Leaked templates come in thousands, and only whose they are counts.
func (t *MachineTemplate) trim() {
	cluster, ok := t.Labels[clusterv1.ClusterNameLabel]
	t.Labels = nil
	if ok && t.OwnerName(Clusters.Name) == "" {
		t.Labels = map[string]string{clusterv1.ClusterNameLabel: cluster}
	}
}
