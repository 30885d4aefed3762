modelsinclude_HEADERS += clients/models/include/tenon/models/model.h
