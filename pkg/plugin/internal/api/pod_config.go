package api

import "slices"

// configRef names a ConfigMap or a Secret. Its keys are not kept.
type configRef struct {
	Name     string `json:"name,omitempty"`
	Optional bool   `json:"optional,omitzero"`
}

// RootCAConfigMap is a ConfigMap that Kubernetes keeps in every namespace, and that nearly every pod mounts.
const RootCAConfigMap = "kube-root-ca.crt"

func (r configRef) required() bool { return r.Name != "" && r.Name != RootCAConfigMap && !r.Optional }

// envVar has neither the variable's name nor its value.
type envVar struct {
	ValueFrom struct {
		ConfigMap configRef `json:"configMapKeyRef,omitzero"`
		Secret    configRef `json:"secretKeyRef,omitzero"`
	} `json:"valueFrom,omitzero"`
}

type envSource struct {
	ConfigMap configRef `json:"configMapRef,omitzero"`
	Secret    configRef `json:"secretRef,omitzero"`
}

func (c *Container) trimEnvironment() {
	env := keep(c.Env, func(v envVar) bool { return v.ValueFrom.ConfigMap.required() || v.ValueFrom.Secret.required() })
	// The clone frees the room of the many variables that were dropped.
	c.Env = slices.Clone(slices.Compact(env))
	c.EnvFrom = keep(c.EnvFrom, func(s envSource) bool { return s.ConfigMap.required() || s.Secret.required() })
}

func appendRequired(refs []Ref, configMap, secret configRef) []Ref {
	if configMap.required() {
		refs = append(refs, Ref{APIVersion: "v1", Kind: "ConfigMap", Name: configMap.Name})
	}
	if secret.required() {
		refs = append(refs, Ref{APIVersion: "v1", Kind: "Secret", Name: secret.Name})
	}
	return refs
}

func (v PodVolume) requiredConfig() []Ref {
	refs := appendRequired(nil, configRef{v.ConfigMap, v.Optional}, configRef{v.Secret, v.Optional})
	for _, source := range v.Sources {
		refs = appendRequired(refs, source.ConfigMap, source.Secret)
	}
	return refs
}

// RequiredConfig returns the ConfigMaps and Secrets without which the kubelet does not start a pod in a namespace.
func (s *PodSpec) RequiredConfig(namespace string) []Ref {
	var refs []Ref
	for _, v := range s.Volumes {
		refs = append(refs, v.requiredConfig()...)
	}
	for _, containers := range [][]Container{s.InitContainers, s.Containers} {
		for i := range containers {
			for _, v := range containers[i].Env {
				refs = appendRequired(refs, v.ValueFrom.ConfigMap, v.ValueFrom.Secret)
			}
			for _, source := range containers[i].EnvFrom {
				refs = appendRequired(refs, source.ConfigMap, source.Secret)
			}
		}
	}
	for i := range refs {
		refs[i].Namespace = namespace
	}
	return refs
}
