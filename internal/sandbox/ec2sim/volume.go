package ec2sim

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

type disk = types.LaunchTemplateEbsBlockDeviceRequest

type volume struct {
	resource
	disk    disk
	zone    Zone
	created time.Time

	// instance is nil while the volume is available.
	instance            *instance
	device              string
	deleteOnTermination bool
}

func checkDisk(d disk) error {
	volumeType := cmp.Or(d.VolumeType, types.VolumeTypeGp2)
	provisioned := volumeType == types.VolumeTypeIo1 || volumeType == types.VolumeTypeIo2
	switch {
	case d.VolumeSize != nil && (*d.VolumeSize < 1 || *d.VolumeSize > 65536):
		return invalidValue("Volume of %dGiB is outside the supported range", *d.VolumeSize)
	case d.Iops == nil && provisioned:
		return invalidCombination("The parameter iops must be specified for %s volumes.", volumeType)
	case d.Iops != nil && !provisioned && volumeType != types.VolumeTypeGp3:
		return invalidCombination("The parameter iops is not supported for %s volumes.", volumeType)
	case d.Throughput != nil && volumeType != types.VolumeTypeGp3:
		return invalidCombination("The throughput parameter is not supported for %s volumes.", volumeType)
	case d.KmsKeyId != nil && !aws.ToBool(d.Encrypted):
		return service.Errorf("InvalidParameterDependency", "The parameter KmsKeyId requires the parameter Encrypted to be set.")
	}
	return checkEnum("volumeType", d.VolumeType)
}

func (s *Service) newVolume(c *service.Caller, zone Zone, d disk, tags map[string]string) *volume {
	v := &volume{disk: d, zone: zone, created: s.account.Now()}
	s.add(c, volumes, v, "", tags)
	return v
}

func (v *volume) attach(i *instance, device string, deleteOnTermination bool) {
	v.instance, v.device, v.deleteOnTermination = i, device, deleteOnTermination
	i.volumes = append(i.volumes, v)
}
