#include "commands/command.h"

extern const struct command report_command, rejit_command, verify_command, doctor_command,
	events_command, annotate_command, diff_command, batch_command, export_command,
	image_command, record_command;

const struct command *const commands[] = {
	&report_command, &rejit_command,    &verify_command, &doctor_command,
	&events_command, &annotate_command, &diff_command,   &batch_command,
	&export_command, &image_command,    &record_command, NULL,
};
