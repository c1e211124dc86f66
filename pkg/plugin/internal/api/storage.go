package api

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// PersistentVolume has a volume's claim, its CSI identity and its node affinity.
type PersistentVolume struct {
	Header
	Spec struct {
		ClaimRef struct {
			Namespace string `json:"namespace,omitempty"`
			Name      string `json:"name,omitempty"`
		} `json:"claimRef,omitzero"`
		CSI struct {
			Driver       string `json:"driver,omitempty"`
			VolumeHandle string `json:"volumeHandle,omitempty"`
		} `json:"csi,omitzero"`
		NodeAffinity struct {
			Required *corev1.NodeSelector `json:"required,omitzero"`
		} `json:"nodeAffinity,omitzero"`
	} `json:"spec"`
	Status struct {
		Phase corev1.PersistentVolumePhase `json:"phase,omitempty"`
	} `json:"status,omitzero"`
}

// Claim is the namespace/name of the claim that the volume is or was bound to.
func (pv *PersistentVolume) Claim() string {
	return Ref{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}.Key()
}

// AttachedName is what a Node's status calls a CSI volume.
func (pv *PersistentVolume) AttachedName() string {
	return CSIVolumePrefix + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle
}

// CSIVolumePrefix starts every AttachedName.
const CSIVolumePrefix = "kubernetes.io/csi/"

// VolumeAttachment is Kubernetes' VolumeAttachment.
type VolumeAttachment struct {
	Header
	Spec struct {
		NodeName string `json:"nodeName,omitempty"`
		Source   struct {
			Volume string `json:"persistentVolumeName,omitempty"`
		} `json:"source,omitzero"`
	} `json:"spec"`
	Status struct {
		Attached    bool `json:"attached,omitzero"`
		DetachError *struct {
			Message Message   `json:"message,omitempty"`
			Time    time.Time `json:"time,omitzero"`
		} `json:"detachError,omitzero"`
	} `json:"status,omitzero"`
}
