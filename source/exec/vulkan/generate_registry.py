"""Writes the tables that features.cpp includes, from vk.xml and the grammar of SPIRV-Headers."""
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# Stages that we build no pipeline for, other ways to bind resources, and what excludes a feature that we enable.
LEFT_OUT = {"VK_EXT_mesh_shader", "VK_NV_mesh_shader", "VK_KHR_ray_tracing_pipeline", "VK_NV_ray_tracing",
            "VK_HUAWEI_cluster_culling_shader", "VK_HUAWEI_subpass_shading", "VK_EXT_descriptor_heap",
            "VK_EXT_buffer_device_address", "VK_EXT_fragment_density_map", "VK_NV_shading_rate_image",
            "VK_ARM_data_graph", "attachmentFragmentShadingRate"}
# Features that shaders depend on, though no capability names them and their names do not start with "shader".
ALSO_ENABLED = {"independentBlend", "dualSrcBlend", "vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics",
                "scalarBlockLayout", "uniformBufferStandardLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout",
                "vulkanMemoryModelAvailabilityVisibilityChains", "subgroupBroadcastDynamicId", "maintenance4",
                "accelerationStructure"}
# What some or all registries lack or get wrong. The driver gets SPV_EXT_physical_storage_buffer as its KHR twin.
CORRECTIONS = {"Groups": ["VK_AMD_shader_ballot"], "SPV_EXT_physical_storage_buffer": ["bufferDeviceAddress"],
               "SPV_EXT_fragment_fully_covered": ["VK_EXT_conservative_rasterization"],
               "SPV_KHR_subgroup_uniform_control_flow": ["shaderSubgroupUniformControlFlow"]}
# The version that it was promoted to has other capabilities in its place.
NEVER_CORE = "VK_EXT_shader_viewport_index_layer"
# The structure of a version's features, and the version that brought it.
CORE_STRUCTURES = {"VkPhysicalDeviceFeatures": "Vulkan 1.1", "VkPhysicalDeviceVulkan11Features": "Vulkan 1.2",
                   "VkPhysicalDeviceVulkan12Features": "Vulkan 1.2", "VkPhysicalDeviceVulkan13Features": "Vulkan 1.3"}


def spelled(name: str) -> str:
    return re.sub(r"VK_(?:API_)?VERSION_1_", "Vulkan 1.", name)


def enabler(enable: Element) -> str:
    """Its name for Features::has."""
    wanted = enable.attrib
    if "property" in wanted:
        return wanted["member" if wanted["value"] == "VK_TRUE" else "value"]
    return spelled(wanted.get("feature") or wanted.get("version") or wanted["extension"])


def main(headers: Path, registry: Path, output: Path) -> None:
    root = ElementTree.parse(registry).getroot()
    extensions = {each.attrib["name"]: each for each in root.iterfind("extensions/extension[@type='device']")
                  if "vulkan" in each.attrib["supported"].split(",") and "platform" not in each.attrib}
    structures = {each.attrib["name"]: each for each in root.iterfind("types/type[@category='struct']")}

    def with_dependencies(name: str) -> set[str]:
        named = re.findall(r"\w+", extensions[name].get("depends", extensions[name].get("requires", "")))
        return {name}.union(*(with_dependencies(other) for other in named if other in extensions))

    def core_version(name: str) -> str:
        version = spelled(extensions[name].get("promotedto", "")) if name in extensions and name != NEVER_CORE else ""
        return version if version.startswith("Vulkan") else ""

    def is_usable(name: str) -> bool:
        return name in extensions and not with_dependencies(name) & LEFT_OUT

    enablers: dict[str, list[str]] = {}
    wanted: set[str] = set()
    for entry in [*root.iter("spirvcapability"), *root.iter("spirvextension")]:
        for enable in entry:
            name = enabler(enable)
            sources = re.findall(r"\w+", enable.get("extension") or enable.get("requires", "VK_VERSION_1_0"))
            wanted.update(*(with_dependencies(source) for source in sources if is_usable(source)))
            if name not in LEFT_OUT and any(is_usable(source) or "VERSION" in source for source in sources):
                enablers.setdefault(entry.attrib["name"], []).extend([core_version(name), name])
    enablers |= CORRECTIONS

    providers = {name: [version] for name, version in CORE_STRUCTURES.items()}
    for name in sorted(wanted):
        for required in extensions[name].iterfind("require/type"):
            structure = structures.get(required.attrib["name"], required)
            structure = structures.get(structure.get("alias", ""), structure)
            if "VkPhysicalDeviceFeatures2" in structure.get("structextends", ""):
                providers.setdefault(structure.attrib["name"], []).append(name)

    def any_of(names: list[str]) -> str:
        return json.dumps(" or ".join(dict.fromkeys(filter(None, names))))

    tables: dict[str, list[str]] = {}
    for kind in json.loads((headers / "spirv.core.grammar.json").read_text())["operand_kinds"]:
        capabilities: dict[int, list[str]] = {}
        for each in kind["enumerants"] if kind["kind"] == "Capability" else []:
            capabilities.setdefault(each["value"], []).extend([each["enumerant"], *each.get("aliases", [])])
        for value, names in capabilities.items():
            tables.setdefault("CapabilityRow kCapabilities", []).append(
                f'{value}, "{names[0]}", {any_of([one for name in names for one in enablers.get(name, [])])}')
    tables["Relation kSpirvExtensions"] = [f'"{name}", {any_of(names)}' for name, names in enablers.items()
                                           if name.startswith("SPV_")]
    tables["Relation kCoreVersions"] = [f'"{name}", "{core_version(name)}"' for name in sorted(wanted)]
    enabled = ALSO_ENABLED.union(*enablers.values())
    features = tables.setdefault("FeatureRow kFeatures", [])
    for name, sources in providers.items():
        members = structures[name].findall("member")
        type_name = members[0].get("values", "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2")
        flags = [member.findtext("name", "") for member in members if member.findtext("type") == "VkBool32"]
        features += [f'{type_name}, {any_of(sources)}, {index}, "{flag}"' for index, flag in enumerate(flags)
                     if flag in enabled or flag.startswith("shader")]
    properties = [each.attrib for each in root.iterfind(".//enable[@property]")]
    tables["SubgroupRow kSubgroupOperations"] = [f'{each["value"]}, "{each["value"]}"' for each in properties
                                                 if each["member"] == "subgroupSupportedOperations"]
    core = "VkPhysicalDeviceVulkan12Properties"
    tables["PropertyRow kProperties"] = [f'&{core}::{each["member"]}, "{each["member"]}"' for each in properties
                                         if each["property"] == core]
    tables["FormatRow kFormats"] = [f'spv::ImageFormat::{image.attrib["name"]}, {each.attrib["name"]}'
                                    for each in root.iter("format") for image in each.iter("spirvimageformat")]
    output.write_text("".join(f"constexpr {head}[] = {{\n" + "".join(f"    {{{row}}},\n" for row in rows) + "};\n"
                              for head, rows in tables.items()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
