#include "selection.h"

#include "layout.h"
#include "op_rules.h"

#include <strings.h>

bool selects(const struct selector *selector, const struct device *device) {
    uint32_t role = device->traits.flags & TENON_DEVICE_SOFTWARE ? 0 : device->plugin->info.role;
    return selector_matches(selector, device->plugin->name, role, device->ordinal);
}

/* Of the devices that one name covers, emulated ones come last, whatever they bid. */
static uint32_t rank_in_list(uint32_t position, const struct device *device) {
    return 2 * position + ((device->traits.flags & TENON_DEVICE_SOFTWARE) != 0);
}

uint32_t device_rank(const struct settings *settings, const struct device *device) {
    uint32_t position = 0;
    for (const struct selector *it = settings->listed; it; it = it->next, position++) {
        if (selects(it, device)) {
            return RANK_LISTED + rank_in_list(position, device);
        }
    }
    uint32_t role = device->plugin->info.role;
    if (role == TENON_ROLE_REFERENCE) {
        return RANK_REFERENCE_FALLBACK;
    }
    if (device->traits.flags & TENON_DEVICE_SOFTWARE) {
        return RANK_NEVER;
    }
    if (!settings->listed) {
        return RANK_LISTED;
    }
    return role == TENON_ROLE_CPU ? RANK_CPU_FALLBACK : RANK_NEVER;
}

static bool pins_op(const struct selector *pin, const tenon_node *node) {
    return pin->op == node->op &&
           (!pin->custom_op || strcasecmp(pin->custom_op, node_op_name(node)) == 0);
}

static uint32_t rank_for(const tenon_node *node, const struct device *device) {
    uint32_t position = 0;
    for (const struct selector *pin = device->plugin->context->settings.pins; pin;
         pin = pin->next) {
        if (pins_op(pin, node)) {
            if (selects(pin, device)) {
                return RANK_PINNED + rank_in_list(position, device);
            }
            position++;
        }
    }
    return device->rank;
}

static bool exceeds(const tenon_operand *x, const struct space *space) {
    return x && tenon_span(x) > space->largest_buffer;
}

/* Why the plugin must not see the node, or null. */
static const char *reason_to_withhold(const struct device *device, const tenon_node *node) {
    const tenon_plugin *plugin = &device->plugin->table;
    if (device->is_closed) {
        return CLOSED;
    }
    if (space_is_orphaned(device->space)) {
        return ORPHANED;
    }
    const struct op_rule *rule = op_rule(node->op);
    if (TENON_ABI_MINOR_OF(plugin->abi_version) < node_oldest_minor(rule, node) ||
        plugin->params_minor < params_oldest_minor(rule, node->params)) {
        return "the op, a type or a parameter that it sets is newer than the plugin";
    }
    if (device->space->largest_buffer != UINT64_MAX) {
        bool too_large = exceeds(node->output, device->space);
        for (uint32_t i = 0; i < node->input_count; i++) {
            too_large |= exceeds(node->inputs[i], device->space);
        }
        if (too_large) {
            return "a tensor is larger than the device's largest buffer";
        }
    }
    return NULL;
}

uint32_t usual_precision(const tenon_node *node) {
    bool multiplies = (op_rule(node->op)->flags & OP_HEAVY) || node->op == TENON_OP_CONV_2D ||
                      node->op == TENON_OP_CONV_TRANSPOSE_2D;
    return multiplies ? USUAL_PRECISION : F32_PRECISION;
}

void add_bid(tenon_bid *sum, const tenon_bid *part) {
    sum->nanoseconds = add_saturating(sum->nanoseconds, part->nanoseconds);
    sum->first_nanoseconds = add_saturating(sum->first_nanoseconds, part->first_nanoseconds);
    sum->workspace_bytes = max_u64(sum->workspace_bytes, part->workspace_bytes);
    sum->thread_workspace_bytes =
        max_u64(sum->thread_workspace_bytes, part->thread_workspace_bytes);
    if (!sum->precision || (part->precision && part->precision < sum->precision)) {
        sum->precision = part->precision;
    }
}

static struct offer ask(const struct device *device, const tenon_node *node) {
    struct offer offer = {.claim_rank = rank_for(node, device), .bid = TENON_INIT(tenon_bid)};
    if (tenon_elements(node->output) > 0) { /* else it does nothing, and no plugin ever sees it */
        offer.refusal = reason_to_withhold(device, node);
        if (offer.refusal) {
            offer.claim_rank = RANK_NEVER;
        } else {
            offer.refusal = device->plugin->table.query(device->handle, node, &offer.bid);
        }
        offer.bid.precision = offer.bid.precision ? offer.bid.precision : usual_precision(node);
        if (!offer.refusal && offer.bid.precision < device->plugin->context->least_precision) {
            offer.refusal = "it rounds to fewer bits than host.precision allows";
        }
    }
    offer.rank = offer.refusal ? RANK_NEVER : offer.claim_rank;
    return offer;
}

void collect_offers(const tenon_context *context, const tenon_node *node, struct offer *offers) {
    for (uint32_t i = 0; i < context->device_count; i++) {
        offers[i] = ask(context->devices[i], node);
    }
}

uint64_t able_devices(const tenon_context *context, const struct offer *offers, bool in_claims) {
    uint64_t devices = 0;
    for (uint32_t i = 0; i < context->device_count; i++) {
        devices |= (uint64_t)((in_claims ? offer_rank(&offers[i]) : offers[i].rank) < RANK_NEVER)
                   << i;
    }
    return devices;
}

/* Those of the devices that have the lowest rank under `limit`. */
static uint64_t lowest_ranked(const struct offer *offers, uint64_t among, uint32_t limit) {
    uint64_t devices = 0;
    for (uint32_t best = limit - 1; among; among &= among - 1) {
        uint32_t rank = offers[__builtin_ctzll(among)].claim_rank;
        if (rank <= best) {
            devices = (rank == best ? devices : 0) | (among & -among);
            best = rank;
        }
    }
    return devices;
}

uint64_t best_devices(const struct offer *offers, uint64_t able, uint64_t near) {
    uint64_t devices = 0;
    if (near && !lowest_ranked(offers, able, RANK_LISTED)) {
        devices = lowest_ranked(offers, able & near, RANK_REFERENCE_FALLBACK);
    }
    return devices ? devices : lowest_ranked(offers, able, RANK_NEVER);
}

/* Lists why the devices that outrank the chosen one did not get the node. */
static void explain_refusals(const tenon_context *context, const tenon_node *node,
                             const struct offer *offers, uint32_t chosen_rank, tenon_error *text) {
    const char *separator = ": ";
    for (uint32_t i = 0; i < context->device_count; i++) {
        if (rank_for(node, context->devices[i]) < chosen_rank) {
            tenon_error_format(text, "%s%s%s: %s", text->message, separator,
                               context->devices[i]->name,
                               offers[i].refusal && !offers[i].claim
                                   ? offers[i].refusal
                                   : "its weights or cache have their home elsewhere");
            separator = "; ";
        }
    }
}

static bool is_fallback(const tenon_context *context, const tenon_node *node, uint32_t rank) {
    bool pinned = false;
    for (const struct selector *pin = context->settings.pins; pin; pin = pin->next) {
        pinned |= pins_op(pin, node);
    }
    return rank >= (pinned ? RANK_LISTED : RANK_CPU_FALLBACK);
}

tenon_status accept_choice(tenon_context *context, const tenon_node *node,
                           const struct offer *offers, const struct device *chosen,
                           tenon_error *error) {
    uint32_t rank = chosen ? offers[chosen->index].claim_rank : RANK_NEVER;
    if (!is_fallback(context, node, rank)) {
        return TENON_OK;
    }
    bool allowed = chosen && !context->settings.strict;
    if (allowed && (!(op_rule(node->op)->flags & OP_HEAVY) ||
                    atomic_exchange(&context->warned_of_fallback[node->op], true))) {
        return TENON_OK;
    }
    tenon_error text = TENON_INIT(tenon_error);
    if (chosen) {
        tenon_error_format(&text, "%s \"%s\" falls back to %s%s", node_op_name(node), node->name,
                           chosen->name, allowed ? "" : ", which TENON_STRICT forbids");
    } else {
        tenon_error_format(&text, "no device runs %s \"%s\"%s", node_op_name(node), node->name,
                           context->device_count ? "" : ": no plugin is in use");
    }
    explain_refusals(context, node, offers, rank, &text);
    if (allowed) {
        context_log(context, TENON_LOG_WARNING, "%s", text.message);
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s", text.message);
}

/* An application's node, copied and validated. */
struct lone_node {
    struct checked_node checked;
    tenon_operand operands[TENON_MAX_INPUTS + 1];
};

static tenon_status read_lone_node(const tenon_node *given, struct lone_node *lone,
                                   tenon_error *error) {
    tenon_node node;
    tenon_read_sized(&node, sizeof node, given);
    node.name = node.name ? node.name : "query";
    const tenon_operand *inputs[TENON_MAX_INPUTS] = {0};
    const char *fault = NULL;
    for (uint32_t i = 0; i < min_u64(node.input_count, TENON_MAX_INPUTS) && !fault; i++) {
        if (node.inputs[i]) {
            fault = layout_read(&lone->operands[i], node.inputs[i]);
            inputs[i] = &lone->operands[i];
        }
    }
    node.inputs = inputs;
    if (node.output && !fault) {
        fault = layout_read(&lone->operands[TENON_MAX_INPUTS], node.output);
        node.output = &lone->operands[TENON_MAX_INPUTS];
    }
    fault = fault ? fault : check_node(&node, &lone->checked);
    if (fault) {
        return TENON_FAIL(error, TENON_INVALID, "node \"%s\": %s", node.name, fault);
    }
    if (!node.output) {
        lone->checked.node.output = &lone->checked.result;
    }
    return TENON_OK;
}

tenon_status tenon_device_query(const tenon_context *context, uint32_t device,
                                const tenon_node *node, tenon_bid *bid, tenon_error *error) {
    TRY(tenon_check_sized(bid, "tenon_bid", error));
    if (device >= context->device_count) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "there is no device %u", device);
    }
    struct lone_node lone;
    TRY(read_lone_node(node, &lone, error));
    struct offer offer = ask(context->devices[device], &lone.checked.node);
    if (offer.refusal) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s", offer.refusal);
    }
    tenon_write_sized(bid, &offer.bid);
    return TENON_OK;
}

tenon_status tenon_context_query(const tenon_context *context, const tenon_node *node,
                                 uint32_t *device, tenon_bid *bid, tenon_error *error) {
    TRY(tenon_check_sized(bid, "tenon_bid", error));
    struct lone_node lone;
    TRY(read_lone_node(node, &lone, error));
    node = &lone.checked.node;
    struct offer offers[MAX_DEVICES];
    collect_offers(context, node, offers);
    uint64_t devices = best_devices(offers, able_devices(context, offers, false), 0);
    const struct offer *best = NULL;
    for (uint32_t i = 0; i < context->device_count; i++) {
        if ((devices >> i & 1) && (!best || offers[i].bid.nanoseconds < best->bid.nanoseconds)) {
            best = &offers[i];
        }
    }
    if (!best || (context->settings.strict && is_fallback(context, node, best->rank))) {
        tenon_error text = {sizeof text, "no selected device runs it"};
        explain_refusals(context, node, offers, best ? best->rank : RANK_NEVER, &text);
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s", text.message);
    }
    *device = (uint32_t)(best - offers);
    tenon_write_sized(bid, &best->bid);
    return TENON_OK;
}
