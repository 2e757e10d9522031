// SPDX-License-Identifier: MIT
/* Seven runs of one primitive. oneDNN marks each as a task for VTune. */
#include <oneapi/dnnl/dnnl.h>

#include "support.h"

int main(void)
{
	static const dnnl_dims_t shape = { 1, 256 };
	dnnl_primitive_desc_t description;
	dnnl_eltwise_desc_t operation;
	dnnl_memory_desc_t layout;
	dnnl_primitive_t relu;
	dnnl_engine_t engine;
	dnnl_stream_t stream;
	dnnl_memory_t memory;
	static float data[256];

	require(!dnnl_engine_create(&engine, dnnl_cpu, 0));
	require(!dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
	require(!dnnl_memory_desc_init_by_tag(&layout, 2, shape, dnnl_f32, dnnl_nc));
	require(!dnnl_memory_create(&memory, &layout, engine, data));
	require(!dnnl_eltwise_forward_desc_init(&operation, dnnl_forward_inference,
						dnnl_eltwise_relu, &layout, 0, 0));
	require(!dnnl_primitive_desc_create(&description, &operation, NULL, engine, NULL));
	require(!dnnl_primitive_create(&relu, description));
	for (int i = 0; i < 7; i++) {
		const dnnl_exec_arg_t arguments[] = { { DNNL_ARG_SRC, memory },
						      { DNNL_ARG_DST, memory } };

		require(!dnnl_primitive_execute(relu, stream, 2, arguments));
	}
	return 0;
}
