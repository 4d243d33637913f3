/* What `weft.load_library` relies on in a library of version 1: the manifest, and the functions that it names. */
#include <dlpack/dlpack.h>

__asm__(".pushsection .weft,\"\",@progbits\n.ascii \"weft-library 1 old 1 same 1 0 boxed 1 1\"\n.popsection");

static DLManagedTensor result;

static void release(DLManagedTensor* self) { self->dl_tensor.data = NULL; }

int old_create(void** model) { return (*model = &result) == NULL; }
void old_destroy(void* model) { (void)model; }
const char* old_error(void) { return "it takes one tensor"; }

int old_same(void* model, const DLTensor* inputs, size_t n_inputs, DLManagedTensor** outputs, size_t n_outputs) {
  if (model != &result || n_inputs != 1 || n_outputs != 1) return 1;
  result = (DLManagedTensor){.dl_tensor = inputs[0], .deleter = release};
  outputs[0] = &result;
  return 0;
}

int old_boxed(void* model, const DLTensor* inputs, size_t n_inputs, DLManagedTensor** outputs, size_t n_outputs) {
  return old_same(model, inputs, n_inputs, outputs, n_outputs);
}
