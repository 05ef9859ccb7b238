#include "lib/tracer/preload/call_kinds.h"

#include <stdbool.h>
#include <string.h>

/* These lists leave out the suffixes of variants. A * at the end stands for anything. */
// clang-format off
static const char *const harmless[] = {
    "cuCtxFromGreenCtx", "cuDriverGet*", "cuGetError*", "cuGetExportTable", "cuLogs*", "cuCoredump*", "cuProfiler*",
    "cuCheckpointProcessGet*", "cuDeviceGet*", "cuDeviceCanAccessPeer", "cuDeviceComputeCapability", "cuDeviceTotalMem",
    "cuDeviceSet*", "cuDeviceGraphMemTrim", "cuDeviceRegisterAsyncNotification", "cuDeviceUnregisterAsyncNotification",
    "cuDevicePrimaryCtxGetState", "cuDevicePrimaryCtxSetFlags", "cuDevResource*", "cuDevSmResource*", "cuCtxCreate",
    "cuCtxAttach", "cuCtxGet*", "cuCtxSet*", "cuCtxPushCurrent", "cuCtxPopCurrent", "cuCtxDisablePeerAccess",
    "cuCtxResetPersistingL2Cache", "cuGreenCtxCreate", "cuGreenCtxGet*", "cuGreenCtxStreamCreate", "cuModuleGet*",
    "cuModuleEnumerateFunctions", "cuLibraryGet*", "cuLibraryEnumerateKernels", "cuLinkCreate", "cuKernelGet*",
    "cuKernelSet*", "cuFuncGet*", "cuFuncSet*", "cuFuncIsLoaded", "cuFuncLoad", "cuParamSet*", "cuOccupancy*",
    "cuStreamCreate*", "cuStreamGet*", "cuStreamSetAttribute", "cuStreamCopyAttributes", "cuStreamAttachMemAsync",
    "cuStreamBeginCapture", "cuStreamBeginCaptureToGraph", "cuStreamEndCapture", "cuStreamIsCapturing",
    "cuStreamUpdateCaptureDependencies", "cuThreadExchangeStreamCaptureMode", "cuEventCreate", "cuEventElapsedTime",
    "cuIpcGetEventHandle", "cuIpcOpenEventHandle", "cuPointer*", "cuMemGet*", "cuMemSetMemPool", "cuMemRangeGet*",
    "cuMemHostGet*", "cuMemAdvise", "cuMemPrefetch*", "cuMemAddress*", "cuMemCreate", "cuMemRetainAllocationHandle",
    "cuMemPoolCreate", "cuMemPoolDestroy", "cuMemPoolGet*", "cuMemPoolSetAttribute", "cuMemPoolTrimTo",
    "cuMemPoolExportToShareableHandle", "cuMemPoolImportFromShareableHandle", "cuMulticast*",
    "cuFlushGPUDirectRDMAWrites", "cuArrayCreate", "cuArray3D*", "cuArrayGet*", "cuMipmappedArray*", "cuTexRef*",
    "cuSurfRef*", "cuTexObjectGet*", "cuTexObjectDestroy", "cuSurfObjectGet*", "cuSurfObjectDestroy",
    "cuTensorMapReplaceAddress", "cuTensorMapEncodeIm2colWide", "cuImportExternal*", "cuDestroyExternal*",
    "cuExternalMemoryGet*", "cuSignalExternalSemaphoresAsync", "cuGraphics*", "cuGL*", "cuEGL*",
    "cuEventCreateFromEGLSync", "cuVDPAU*", "cuUserObject*",
    /* A graph is read when it is instantiated. */
    "cuGraphCreate", "cuGraphClone", "cuGraphDestroy*", "cuGraphAdd*", "cuGraphRemoveDependencies", "cuGraphGet*",
    "cuGraphNodeGet*", "cuGraphNodeSetParams", "cuGraphNodeFindInClone", "cuGraphKernelNode*", "cuGraphMem*",
    "cuGraphHostNode*", "cuGraphChildGraphNode*", "cuGraphEvent*", "cuGraphExternalSemaphores*",
    "cuGraphBatchMemOpNode*", "cuGraphConditionalHandleCreate", "cuGraphRetainUserObject", "cuGraphReleaseUserObject",
    "cuGraphDebugDotPrint", "cuGraphUpload", "cuGraphExecGet*",
    NULL};

static const char *const unrecorded[] = {
    "cuCtxDetach", "cuCheckpointProcess*", "cuMemBatchDecompressAsync", "cuMemMapArrayAsync",
    "cuMemcpy3DWithAttributesAsync", "cuStreamBeginCaptureToCig", "cuStreamEndCaptureToCig",
    NULL};

static const char *const stood_in_for[] = {
#define CALLED(...)
#define AROUND(name, ...) #name,
#define AFTER(name, ...) #name,
#include "lib/tracer/preload/calls.h"
    NULL};
// clang-format on

/* `name` has `length` letters before any suffix. */
static bool is_among(const char *name, size_t length, const char *const *list)
{
    for (; *list; list++) {
        size_t same = 0;
        while (same < length && (*list)[same] == name[same])
            same++;
        if ((*list)[same] == '*' || (same == length && (!(*list)[same] || (*list)[same] == '_')))
            return true;
    }
    return false;
}

enum fp_call_kind fp_kind_of_call(const char *name)
{
    size_t length = strcspn(name, "_");
    /* A first version without a stand-in has been out of use since CUDA 3.2 or 6.5. */
    if (is_among(name, length, stood_in_for))
        return name[length] ? FP_CALL_UNKNOWN : FP_CALL_UNRECORDED;
    if (is_among(name, length, harmless))
        return FP_CALL_HARMLESS;
    return is_among(name, length, unrecorded) ? FP_CALL_UNRECORDED : FP_CALL_UNKNOWN;
}
