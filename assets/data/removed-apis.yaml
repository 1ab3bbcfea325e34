# APIs that Kubernetes stops serving, for the check of stored Helm releases. docs/checks.md has the format.
removedApis:
  - apiVersion: batch/v1beta1
    kinds: [CronJob]
    removedIn: 1.25
    source: &guide https://kubernetes.io/docs/reference/using-api/deprecation-guide/
  - apiVersion: discovery.k8s.io/v1beta1
    kinds: [EndpointSlice]
    removedIn: 1.25
    source: *guide
  - apiVersion: events.k8s.io/v1beta1
    kinds: [Event]
    removedIn: 1.25
    source: *guide
  - apiVersion: autoscaling/v2beta1
    kinds: [HorizontalPodAutoscaler]
    removedIn: 1.25
    source: *guide
  - apiVersion: policy/v1beta1
    kinds: [PodDisruptionBudget, PodSecurityPolicy]
    removedIn: 1.25
    source: *guide
  - apiVersion: node.k8s.io/v1beta1
    kinds: [RuntimeClass]
    removedIn: 1.25
    source: *guide
  - apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
    kinds: [FlowSchema, PriorityLevelConfiguration]
    removedIn: 1.26
    source: *guide
  - apiVersion: autoscaling/v2beta2
    kinds: [HorizontalPodAutoscaler]
    removedIn: 1.26
    source: *guide
  - apiVersion: storage.k8s.io/v1beta1
    kinds: [CSIStorageCapacity]
    removedIn: 1.27
    source: *guide
  - apiVersion: flowcontrol.apiserver.k8s.io/v1beta2
    kinds: [FlowSchema, PriorityLevelConfiguration]
    removedIn: 1.29
    source: *guide
  - apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
    kinds: [FlowSchema, PriorityLevelConfiguration]
    removedIn: 1.32
    source: *guide
  - apiVersion: admissionregistration.k8s.io/v1beta1
    kinds: [ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding]
    removedIn: 1.34
    source: https://github.com/kubernetes/api/blob/master/admissionregistration/v1beta1/zz_generated.prerelease-lifecycle.go
  - apiVersion: networking.k8s.io/v1beta1
    kinds: [IPAddress, ServiceCIDR]
    removedIn: 1.37
    source: https://github.com/kubernetes/api/blob/master/networking/v1beta1/zz_generated.prerelease-lifecycle.go
  - apiVersion: storage.k8s.io/v1beta1
    kinds: [VolumeAttributesClass]
    removedIn: 1.37
    source: https://github.com/kubernetes/api/blob/master/storage/v1beta1/zz_generated.prerelease-lifecycle.go
