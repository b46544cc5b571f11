//go:build cgo

package inference

/*
#include <dlfcn.h>
#include <stdint.h>

// The start of VkPhysicalDeviceProperties, with room for the rest.
typedef struct {
	uint32_t api, driver, vendor, device, type;
	char name[256];
	uint64_t rest[128];
} card;

// list_cards needs only the loader, and none of Vulkan's headers.
static uint32_t list_cards(card *cards, uint32_t count) {
	void *loader = dlopen("libvulkan.so.1", RTLD_LAZY), *instance, *devices[count];
	int (*create)(const void *, const void *, void **) = dlsym(loader, "vkCreateInstance");
	int (*enumerate)(void *, uint32_t *, void **) = dlsym(loader, "vkEnumeratePhysicalDevices");
	void (*describe)(void *, card *) = dlsym(loader, "vkGetPhysicalDeviceProperties");
	void (*destroy)(void *, const void *) = dlsym(loader, "vkDestroyInstance");
	struct { uint32_t type; uint64_t rest[7]; } request = {1}; // an empty VkInstanceCreateInfo
	if (create(&request, 0, &instance) != 0) return 0;
	if (enumerate(instance, &count, devices) < 0) count = 0;
	for (uint32_t i = 0; i < count; i++) describe(devices[i], &cards[i]);
	destroy(instance, 0);
	return count;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// allowSoftware is the plug-in's own variable.
const allowSoftware = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"

// vulkanTurn is held while the plug-in works, since all its sessions share one queue of commands.
var vulkanTurn sync.Mutex

// A Card is a Vulkan device.
type Card struct {
	Name     string
	Software bool // it only imitates one, on the CPU
}

// VulkanCard returns the card that the plug-in prefers: a discrete one, and otherwise any real one.
var VulkanCard = sync.OnceValues(func() (Card, error) {
	if load("libvulkan.so.1") != nil {
		return Card{}, errors.New("there is no Vulkan loader, which is libvulkan1 in Debian")
	}
	var all [16]C.card
	cards := all[:C.list_cards(&all[0], C.uint32_t(len(all)))]
	const other, integrated, discrete, virtual, software = 0, 1, 2, 3, 4
	for _, kind := range []C.uint32_t{discrete, integrated, virtual, other, software} {
		if i := slices.IndexFunc(cards, func(c C.card) bool { return c._type == kind }); i >= 0 {
			return Card{C.GoString(&cards[i].name[0]), kind == software}, nil
		}
	}
	return Card{}, errors.New("no Vulkan driver has a card")
})

// startVulkan loads Microsoft's WebGPU plug-in, which works through Vulkan.
var startVulkan = sync.OnceValues(func() ([]ort.EpDevice, error) {
	card, err := VulkanCard()
	if err != nil {
		return nil, err
	}
	if card.Software && os.Getenv(allowSoftware) != "1" {
		return nil, fmt.Errorf("%s is no real card; to use it all the same, set %s=1", card.Name, allowSoftware)
	}
	// Otherwise the plug-in offers itself only for a card in /sys, where a container or WSL2 may show none.
	if err := os.Setenv(allowSoftware, "1"); err != nil {
		return nil, err
	}
	provider := filepath.Join(libraryFolder, "libonnxruntime_providers_webgpu.so")
	if err := ort.RegisterExecutionProviderLibrary("webgpu", provider); err != nil {
		return nil, fmt.Errorf("the WebGPU plug-in cannot be loaded, so run `make setup`: %w", oneLine(err))
	}
	devices, err := ort.GetEpDevices()
	isWebGPU := func(d ort.EpDevice) bool { return d.EpName() == "WebGpuExecutionProvider" }
	if i := slices.IndexFunc(devices, isWebGPU); i >= 0 {
		return devices[i : i+1], nil
	}
	return nil, errors.Join(errors.New("the WebGPU plug-in does not take "+card.Name), err)
})

func useVulkan(settings *ort.SessionOptions) error {
	devices, err := startVulkan()
	if err != nil {
		return err
	}
	return settings.AppendExecutionProviderV2(devices, map[string]string{"powerPreference": "high-performance"})
}

// takeTurn waits until no other model is at work on a device that needs that.
func takeTurn(device Device) (done func()) {
	if device != Vulkan {
		return func() {}
	}
	vulkanTurn.Lock()
	return vulkanTurn.Unlock
}
