/* The destructors of what Python lends to other libraries. They cannot be written in Python, since they also run while
 * an exception is on its way and while the interpreter shuts down. */
#include "hepreco/arrow.h"
#include "hepreco/tools.h"

#include <stdbool.h>
#include <stdlib.h>

/* From Python's stable ABI, so that one build serves every version, and needs no header of Python's. */
typedef struct PyObject PyObject;
int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void Py_IncRef(PyObject *object);
void Py_DecRef(PyObject *object);
PyObject *PyErr_NoMemory(void);
PyObject *Py_BuildValue(const char *format, ...);
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destroy)(PyObject *));
int PyCapsule_IsValid(PyObject *capsule, const char *name);
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);

/* DLPack's DLManagedTensor of one dimension, followed by its shape. */
typedef struct tensor {
    void *data;
    int32_t device_type, device, n_dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    PyObject *owner;
    void (*deleter)(struct tensor *);
    int64_t length;
} tensor;

HEPRECO_API PyObject *hepreco_python_stream(const hepreco_table *table, PyObject *owner);
HEPRECO_API PyObject *hepreco_python_column(const hepreco_table *table, PyObject *owner);
HEPRECO_API PyObject *hepreco_python_tensor(void *data, int64_t length, int code, int bits, int device_type, int device,
                                            PyObject *owner);

/* Python finds the names of libhepreco-tools through this module, and a linker may drop a library that nothing uses. */
__attribute__((used)) static hepreco_status (*const keeps_tools)(hepreco_request *, const char *) = hepreco_run_tool;

static void let_go(void *owner)
{
    if (!Py_IsInitialized())
        return;
    int state = PyGILState_Ensure();
    Py_DecRef(owner);
    PyGILState_Release(state);
}

static void destroy_stream(PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (stream->release)
        stream->release(stream);
    free(stream);
}

PyObject *hepreco_python_stream(const hepreco_table *table, PyObject *owner)
{
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    if (!stream || hepreco_table_to_arrow(table, stream, let_go, owner)) {
        free(stream);
        return PyErr_NoMemory();
    }
    Py_IncRef(owner);
    return PyCapsule_New(stream, "arrow_array_stream", destroy_stream);
}

static void destroy_schema(PyObject *capsule)
{
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
    if (schema->release)
        schema->release(schema);
    free(schema);
}

static void destroy_array(PyObject *capsule)
{
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (array->release)
        array->release(array);
    free(array);
}

/* The table's first column, moved out of its batch, as the pair that __arrow_c_array__ returns. */
PyObject *hepreco_python_column(const hepreco_table *table, PyObject *owner)
{
    struct ArrowArrayStream stream;
    if (hepreco_table_to_arrow(table, &stream, let_go, owner))
        return PyErr_NoMemory();
    Py_IncRef(owner);
    struct ArrowSchema fields = {0}, *schema = malloc(sizeof *schema);
    struct ArrowArray batch = {0}, *array = malloc(sizeof *array);
    bool is_whole = schema && array && !stream.get_schema(&stream, &fields) && !stream.get_next(&stream, &batch);
    if (is_whole) {
        *schema = *fields.children[0];
        *array = *batch.children[0];
        fields.children[0]->release = NULL;
        batch.children[0]->release = NULL;
        batch.release(&batch);
    }
    if (fields.release)
        fields.release(&fields);
    stream.release(&stream);
    if (is_whole)
        return Py_BuildValue("(NN)", PyCapsule_New(schema, "arrow_schema", destroy_schema),
                             PyCapsule_New(array, "arrow_array", destroy_array));
    free(schema);
    free(array);
    return PyErr_NoMemory();
}

static void delete_tensor(tensor *lent)
{
    let_go(lent->owner);
    free(lent);
}

/* A consumer renames the capsule, and then calls the deleter itself. */
static void destroy_tensor(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        delete_tensor(PyCapsule_GetPointer(capsule, "dltensor"));
}

PyObject *hepreco_python_tensor(void *data, int64_t length, int code, int bits, int device_type, int device,
                                PyObject *owner)
{
    tensor *lent = malloc(sizeof *lent);
    if (!lent)
        return PyErr_NoMemory();
    *lent = (tensor){data,          device_type, device, 1,     (uint8_t)code, (uint8_t)bits, 1,
                     &lent->length, NULL,        0,      owner, delete_tensor, length};
    Py_IncRef(owner);
    return PyCapsule_New(lent, "dltensor", destroy_tensor);
}
